# Train on data.sensor, and test on other sensors.
_target_: fld.samples.splits.cross_sensor
keeps_test_set: true
seed: 0
val_share: 0.15  # of the training subjects
test_share: 0.2  # where the data has no test set
target: others  # or all, a name, or a [list]
