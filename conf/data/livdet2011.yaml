defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '^(\d+[a-z]?)_'
sensors:
  Biometrika: {ids_restart: true}
  DigitalPersona: {also: [Digital], ids_restart: false}
  Italdata: {ids_restart: true}
  Sagem: {ids_restart: false}
