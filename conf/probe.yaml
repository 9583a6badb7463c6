defaults:
  - _self_
  - launch
  - trainer: default
  - optimizer: null  # these four only so that any model's file composes
  - schedule: null
  - loss: null
  - augmentation: null
  - pool: avg
  - model: resnet50
  - classifier: logistic
  - search: null
  - experiment: null
  - debug: null

features: pooled  # or maps, lbp
pretrained: true
dropout: 0.0
init: null  # take the features of this trained run, not ImageNet's
seed: 0
cv: 5
test: true
threshold: 0.5
monitor: ace
