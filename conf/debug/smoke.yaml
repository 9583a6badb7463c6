# @package _global_
# Any model through training, scoring and the report in seconds, with no network.
defaults:
  - override /logger: csv

limit_images: 4
pretrained: false
epochs: 1
batch_size: 2
cv: null
trainer:
  limit_train_batches: 2
