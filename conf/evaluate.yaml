defaults:
  - launch
  - trainer: default
  - _self_
  - override data: of_run
  - override split: test_set

run: null
threshold: null  # null is the run's own
skip_unreadable: true
