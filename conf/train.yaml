defaults:
  - _self_
  - launch
  - trainer: default
  - optimizer: adam
  - pool: stoch
  - augmentation: rotate
  - model: effb0_se

# The dual-attention paper's recipe. A model's file replaces what its own recipe does differently.
lr: 1.0e-4
dropout: 0.3
epochs: 20
batch_size: 16
pretrained: true
freeze: false  # train only what follows the backbone
augment: true
patches: null
schedule: constant  # or one_cycle
label_smoothing: 0.0
patience: null  # stop after this many epochs without a better validation result

seed: 0
init: null  # a trained run to start from
test: true  # false leaves the test images unread
threshold: 0.5  # or eer, apcer:TARGET, bpcer:TARGET, fitted on validation
