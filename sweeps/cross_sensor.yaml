# Train once on each sensor, and test on all of them.
hydra:
  sweeper:
    params:
      split: cross_sensor
      data.sensor: each
      split.target: all
