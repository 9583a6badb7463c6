# @package _global_
# One batch again and again: the training loss should fall towards zero.
defaults:
  - override /logger: csv

limit_images: 8
epochs: 50
cv: null
test: false
trainer:
  overfit_batches: 1
