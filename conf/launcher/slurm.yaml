# @package _global_
# One Slurm array task per job.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 240
    cpus_per_task: 8
    gpus_per_node: 1
    mem_gb: 16
    max_num_timeout: 3  # a requeued job resumes from its last epoch
