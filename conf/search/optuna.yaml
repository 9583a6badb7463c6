# @package _global_
# Optuna draws each job's values from the command's interval(), range() and choice() overrides.
search:
  trials: 20
  sampler:
    _target_: optuna.samplers.TPESampler
    n_startup_trials: 5
    constant_liar: true  # trials that run side by side avoid each other
  seed: 0
  parallel: 4  # trials handed to a launcher at once

test: false
