# A W&B Sweep. Add your data to `command`, then: wandb sweep sweeps/agent/bayes.yaml
program: fld.train
method: bayes
metric:
  name: val_ace
  goal: minimize
parameters:
  lr: {distribution: log_uniform_values, min: 1.0e-5, max: 1.0e-2}
  dropout: {distribution: uniform, min: 0.1, max: 0.5}
  optimizer: {values: [adam, adamw, sgd]}
  pool: {values: [max, avg, stoch]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - ${program}
  - model=resnet50_dual
  - test=false
  - ${args_no_hyphens}
