defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '(u\d+)'
ids_restart: false
sensors:
  optical: {also: [fo], dpi: 512}
  capacitive: {also: [fc]}
  thermal: {also: [ft]}
sensor_pattern: '_(f[oct])_'
