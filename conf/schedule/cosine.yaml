_target_: fld.training.schedules.cosine
warm_up: 0.05  # of the steps
