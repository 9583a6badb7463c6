# @package _global_
defaults:
  - timm
  - _self_

model:
  name: densenet121.ra_in1k
