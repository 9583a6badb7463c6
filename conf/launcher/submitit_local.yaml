# @package _global_
# The Slurm path without Slurm, for trying it out.
defaults:
  - override /hydra/launcher: submitit_local

hydra:
  launcher:
    timeout_min: 1440
