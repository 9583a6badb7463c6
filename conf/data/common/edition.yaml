defaults:
  - images
  - _self_

_target_: fld.samples.folders.scan
root: null
edition: true
