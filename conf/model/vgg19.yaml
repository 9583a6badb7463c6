# @package _global_
defaults:
  - timm
  - _self_

model:
  name: vgg19.tv_in1k
