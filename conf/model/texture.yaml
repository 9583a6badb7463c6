# @package _global_
defaults:
  - override /augmentation: capture

model:
  _target_: fld.models.texture.Texture
  name: mobilenetv3_large_100.ra_in1k
  pretrained: ${pretrained}
  blocks: 2  # of the stage at stride 8
  penalty: 0.1  # the classifier's ridge
  rank: 64  # main directions of each distance from the live prints
  rejected_share: 0.01  # of held-out live prints and their views lie beyond each distance's limit
  dropout: ${dropout}

views: 8
attacks:
  _target_: fld.data.attacks.Attacks
  views: 2
  dimming: [0.35, 0.9]

pool: null
freeze: true
cv: 5
lr: 1.0e-5  # training starts from a closed-form fit
dropout: 0.0
epochs: 1
batch_size: 256
