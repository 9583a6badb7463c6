sensor: null  # a name; a [list] or all, to pool them; each, for one job per sensor
dpi: null  # null is the sensor's listed dpi or the file's tag, or else 500
ids_restart: null  # true: equal ids in the official training and test sets are different fingers
subject_pattern: '([^/_]+)_[^/]*$'  # first group, searched in the file name and then in the path below the root
sensors: {}  # name: {also: [other spellings], dpi: N, only_by_name: true}
