# @package _global_
# Jobs side by side on this machine, which share out its cores and GPUs.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: 2
