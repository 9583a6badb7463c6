# @package _global_
# Where one epoch's time goes, in the job's fit-profile.txt.
defaults:
  - override /logger: csv

epochs: 1
cv: null
test: false
trainer:
  profiler: simple
