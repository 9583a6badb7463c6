# The data's own test set.
_target_: fld.samples.splits.official
keeps_test_set: true
seed: 0
val_share: 0.15  # of the training subjects
test_share: 0.2  # of the subjects, where the data has no test set
