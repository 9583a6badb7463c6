# @package _global_
defaults:
  - timm
  - _self_

model:
  name: legacy_xception.tf_in1k
