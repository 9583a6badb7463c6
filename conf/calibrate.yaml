defaults:
  - launch
  - trainer: default
  - _self_
  - override data: folder
  - override split: calibration

run: null
threshold: bpcer:0.05  # live images alone are enough for this one
allow_lenient: false  # true keeps a threshold that lets in markedly more spoofs, and marks it
test: true
