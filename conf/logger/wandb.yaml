# @package _global_
logger:
  wandb: {}
wandb:
  project: fld
  entity: null
