tensorboard:
  _target_: fld.training.loggers.local.TensorBoardJobLogger
  flush_secs: 10
