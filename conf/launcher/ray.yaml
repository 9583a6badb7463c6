# @package _global_
# One Ray task per job. Set RAY_ADDRESS to join a cluster; without it Ray starts on this machine.
defaults:
  - override /hydra/launcher: ray

hydra:
  launcher:
    ray:
      init:
        include_dashboard: false
      remote:
        num_cpus: 1
        num_gpus: 0  # Ray hides the GPUs from a task that asks for none
