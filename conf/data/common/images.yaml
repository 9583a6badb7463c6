sensor: null  # a name; a [list] or all, to pool them; each, for one job per sensor
dpi: null  # null is the sensor's listed dpi or the file's tag, or else 500
ids_restart: null  # true: equal ids in the official training and test sets are different fingers
# A pattern's first group is searched in the file name, and then in the path below the root.
subject_pattern: auto  # a folder per subject, or the name up to its first underscore; or a pattern; or null for none
sensor_pattern: null
sensors: {}  # name: {also: [other spellings], dpi: N, ids_restart: true, only_by_name: true}
