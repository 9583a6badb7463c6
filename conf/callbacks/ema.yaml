# Validate, score and save a moving average of the weights.
ema:
  _target_: lightning.pytorch.callbacks.EMAWeightAveraging
  decay: 0.98  # averages about 50 steps; raise it for long runs
