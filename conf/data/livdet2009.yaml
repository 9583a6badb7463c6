defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '(?:^|/)(\d+)_'
ids_restart: null
sensors:
  Biometrika: {}
  CrossMatch: {}
  Identix: {}
