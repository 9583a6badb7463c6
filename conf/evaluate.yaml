defaults:
  - launch
  - trainer: default
  - _self_
  - override data: table  # with no data.file, the run's own samples.csv
  - override split: test_set

run: null
threshold: null  # null is the run's own
skip_unreadable: true
