defaults:
  - images
  - _self_

_target_: fld.samples.folders.scan
root: null
folders:  # what folders mean, where their names do not say: lists of names, or of patterns such as /train/user*
  live: []
  spoof: []
  material: []  # spoofs, of the material that the folder names
  train: []
  val: []
  test: []
  sensor: []
  subject: []
  ignore: []  # the name means nothing
  skip: []  # leave these folders or files out
