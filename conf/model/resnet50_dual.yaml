# @package _global_
defaults:
  - resnet50
  - _self_

model:
  _target_: fld.models.dual_resnet.DualResNet
