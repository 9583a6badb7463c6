# @package _global_
defaults:
  - override /optimizer: adamw
  - override /schedule: one_cycle
  - override /augmentation: capture_dim

model:
  _target_: fld.models.native_patch.NativePatch
  name: mobilenetv3_large_100.ra_in1k
  pretrained: ${pretrained}
  stages: 4
  tile: 96
  dropout: ${dropout}

patches:
  _target_: fld.data.patches.Patches
  size: ${model.tile}
  per_image: 20  # in each epoch
  imitated_share: 0.25  # of the live patches become imitation spoofs
  pressed_share: 0.5  # of the spoof patches get thicker or thinner ridges

pool: null
lr: 1.0e-2
label_smoothing: 0.1
dropout: 0.1
epochs: 5
batch_size: 32
