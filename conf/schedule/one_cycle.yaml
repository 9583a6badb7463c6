_target_: fld.training.schedules.one_cycle
warm_up: 0.15  # of the steps
