# A CSV or TSV with path and label, and optionally subject, material, sensor and split.
defaults:
  - common/images@_here_
  - _self_

_target_: fld.samples.table.read_samples
file: null
live_label: null  # 0 or 1, for a table with numeric labels
columns:  # which column holds what, where the header does not say
  path: null
  label: null
  subject: null
  material: null
  sensor: null
  split: null
  dpi: null
  ignore: []
sensors:
  HiScan: {dpi: 1000}
