# For fld.evaluate: the run's own images, or with data.file a table.
defaults:
  - table
  - _self_

_target_: fld.runs.own_samples.read_own_samples
root: null  # where the run's images lie now, if they have moved
