# Any tree with live and fake folders.
defaults:
  - common/images@_here_
  - _self_

_target_: fld.samples.folders.scan
root: null
sensors:
  Biometrika: {}
  CrossMatch: {}
  Dermalog: {}
  DigitalPersona: {also: [Digital]}
  GreenBit: {}
  HiScan: {dpi: 1000}
  Identix: {}
  Italdata: {}
  Orcanthus: {also: [Orcathus]}
  Sagem: {}
  Swipe: {}
  TimeSeries: {only_by_name: true}
