# One job over several devices of one machine. They share each batch, so the recipe stays the same.
defaults:
  - default
  - _self_

devices: 2
strategy: ddp
