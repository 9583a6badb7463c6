# @package _global_
wandb:
  project: fld
  entity: null
  group: null  # one for each launch
  name: null  # the job's swept settings
  notes: null
  tags: []
  log_model: false  # upload model.ckpt as an artifact
logger:
  wandb:
    _target_: fld.training.loggers.wandb.WandbJobLogger
    options: ${wandb}
