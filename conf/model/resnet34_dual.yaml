# @package _global_
defaults:
  - resnet34
  - _self_

model:
  _target_: fld.models.dual_resnet.DualResNet
