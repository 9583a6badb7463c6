defaults:
  - launch
  - _self_
  - override split: null

logger: null
wandb: null
hardware: null
