_target_: fld.training.losses.FocalLoss
gamma: 2.0
