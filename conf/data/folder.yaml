# Any tree with live and fake folders.
defaults:
  - common/tree@_here_
  - _self_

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
