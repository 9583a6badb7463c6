defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '(?:^|.*/)(\d+)_[^/]*/(?:[^/]+/)?(?:live|fake|spoof)/'
ids_restart: false
sensors:
  Dermalog: {}
  GreenBit: {}
