# Generated prints, for smoke tests. Their figures say nothing about real fingers.
defaults:
  - common/images@_here_
  - _self_

_target_: fld.samples.synthetic.cached_prints
sensor: Alpha
sensors:
  Alpha: {}
  Beta: {}
ids_restart: false
seed: 0
train_subjects: 14
test_subjects: 6
size: [192, 160]
overlap: 1.0  # from 0, where the classes are clear, to 1
