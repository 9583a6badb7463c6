# For fld.evaluate: the test set, or every image where there is none.
_target_: fld.data.splits.test_set
keeps_test_set: true
