defaults:
  - tree
  - _self_

edition: true
