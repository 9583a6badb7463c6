# All images pooled, then divided by subject.
_target_: fld.samples.splits.by_subject
keeps_test_set: false
seed: 0
val_share: 0.15  # of the training subjects
test_share: 0.2
