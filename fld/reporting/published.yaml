# Published accuracy in %, by data, split and sensor. `model` limits a figure to runs of that model.
# The dual-attention paper states no split, so none of its figures can be matched.
- source: TL-Efficient-SE, Table 5
  model: effb0_se
  data: livdet2015
  split: random_80_20
  accuracy: {TimeSeries: 98.99, GreenBit: 99.50, CrossMatch: 98.99, DigitalPersona: 99.00, HiScan: 97.75}
- source: TL-Efficient-SE, Table 6
  model: effb0_se
  data: livdet2015
  split: random_70_15_15
  accuracy: {TimeSeries: 99.40, GreenBit: 99.00, CrossMatch: 98.67, DigitalPersona: 97.00, HiScan: 97.00}
- source: TL-Efficient-SE, Table 7
  model: effb0_se
  data: livdet2015
  split: random_70_20_10
  accuracy: {TimeSeries: 99.33, GreenBit: 99.00, CrossMatch: 99.11, DigitalPersona: 98.00, HiScan: 97.00}
- source: LivDet 2015 winner
  data: livdet2015
  split: official
  accuracy: {mean of 4 sensors: 95.51}
- source: Fingerprint Spoof Buster (arXiv 1712.04489)
  data: livdet2015
  split: official
  accuracy: {mean of 4 sensors: 99.03}
