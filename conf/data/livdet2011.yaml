defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '^(\d+)_'
ids_restart: true
sensors:
  Biometrika: {}
  DigitalPersona: {also: [Digital]}
  Italdata: {}
  Sagem: {}
