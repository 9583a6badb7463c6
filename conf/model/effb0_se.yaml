# @package _global_
defaults:
  - override /pool: avg
  - override /augmentation: on_request

model:
  _target_: fld.models.effb0_se.EfficientSE
  name: efficientnet_b0.ra_in1k
  pretrained: ${pretrained}
  image_size: ${image_size}
  pool: ${pool}
  dropout: ${dropout}

freeze: true
dropout: 0.4
epochs: 30
batch_size: 32
image_size: null  # null is the backbone's own
