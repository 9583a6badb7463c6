defaults:
  - common/edition@_here_
  - _self_

subject_pattern: '(?:^|/)(\d+)_'
ids_restart: null
sensors:
  CrossMatch: {}
  DigitalPersona: {}
  GreenBit: {}
  HiScan: {also: [Biometrika], dpi: 1000}
  TimeSeries: {only_by_name: true}
