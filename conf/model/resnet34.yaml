# @package _global_
defaults:
  - timm
  - _self_

model:
  name: resnet34.a1_in1k
