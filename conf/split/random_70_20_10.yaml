# The TL-Efficient-SE paper's split by image. It puts the same fingers on both sides.
_target_: fld.samples.splits.random
keeps_test_set: false
seed: 0
val_share: 0.2
test_share: 0.1
