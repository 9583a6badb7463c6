# For fld.calibrate: every image outside the test set is validation.
_target_: fld.samples.splits.calibration
keeps_test_set: true
