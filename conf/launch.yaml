# What every experiment command shares.
defaults:
  - _self_
  - data: synthetic
  - split: official
  - logger: wandb
  - launcher: null
  - sweep: null

out: runs/${now:%Y-%m-%d_%H-%M-%S_%f}  # naming a folder again continues it
allow_code_change: false  # continue `out` although fld's source has changed
skip_unreadable: false  # skipped validation and test images count as failed
limit_images: null  # use at most this many of each split and class, for a quick check
logger_timeout: 30  # seconds that a logger may keep a job waiting before the launch goes on without it
cache:
  gigabytes: 20  # 0 turns the cache off
  features: true  # reuse a frozen backbone's features
hardware:  # auto picks from the machine and the model; config.yaml records the choice
  channels_last: auto
  fused_optimizer: auto
  workers: auto
  threads: auto

hydra:
  output_subdir: null
  job:
    chdir: false
  run:
    dir: ${out}
  sweep:
    dir: ${out}
    subdir: ""
  help:
    header: "usage: python -m fld.${hydra.job.name} [-m] [--config-dir DIR] [--cfg job] KEY=VALUE[,VALUE...] ...\n"
    footer: "With -m, every combination of comma-separated values is one job."
