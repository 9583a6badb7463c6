# For fld.evaluate: the test set, or every image where there is none.
_target_: fld.samples.splits.test_set
keeps_test_set: true
