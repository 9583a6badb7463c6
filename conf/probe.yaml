defaults:
  - _self_
  - launch
  - trainer: default
  - pool: avg
  - model: resnet50
  - classifier: logistic

features: pooled  # or maps, lbp
pretrained: true
dropout: 0.0
init: null  # take the features of this trained run, not ImageNet's
seed: 0
test: true
threshold: 0.5
