defaults:
  - launch
  - _self_
  - override split: null
  - override logger: null

hardware: null
