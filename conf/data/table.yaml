# A CSV or TSV with path and label, and optionally subject, material, sensor and split.
defaults:
  - common/images@_here_
  - _self_

_target_: fld.samples.table.read_samples
file: null
live_label: null  # 0 or 1, for a table with numeric labels
sensors:
  HiScan: {dpi: 1000}
