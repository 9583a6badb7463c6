# All images pooled; each fold tests other subjects.
_target_: fld.samples.splits.kfold
keeps_test_set: false
seed: 0
val_share: 0.15  # of the training subjects
folds: 5
fold: each  # or one fold, counted from 0
