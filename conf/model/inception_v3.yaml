# @package _global_
defaults:
  - timm
  - _self_

model:
  name: inception_v3.tv_in1k
