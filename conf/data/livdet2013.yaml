defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '^(?:0(?=\d{3}\.))?(\d+)'
ids_restart: false
sensors:
  Biometrika: {}
  CrossMatch: {}
  Italdata: {}
  Swipe: {}
