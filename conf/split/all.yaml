# @package _global_
# No test set: every image, the data's own test set too, serves the model that ships.
split:
  _target_: fld.samples.splits.everything
  keeps_test_set: false
  seed: 0
  val_share: 0.15  # of the subjects; with cv, the model learns from these too

test: false
