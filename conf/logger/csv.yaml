csv:
  _target_: fld.training.loggers.local.CsvJobLogger
