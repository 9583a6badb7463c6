defaults:
  - images
  - _self_

_target_: fld.data.folders.scan
root: null
edition: true
