# One job over several devices of one machine. They share each batch and, on GPUs, BatchNorm's statistics.
defaults:
  - default
  - _self_

devices: 2
strategy: ddp
