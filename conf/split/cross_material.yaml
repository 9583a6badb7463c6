# Train without some materials, and test on them.
_target_: fld.samples.splits.cross_material
keeps_test_set: true
seed: 0
val_share: 0.15  # of the training subjects
test_share: 0.2  # where the data has no test set
material: null  # a name, a [list] or each
