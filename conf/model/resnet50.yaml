# @package _global_
defaults:
  - timm
  - _self_

model:
  name: resnet50.a1_in1k
