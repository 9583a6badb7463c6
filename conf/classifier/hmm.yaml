# @package _global_
features: maps
classifier:
  _target_: fld.probing.hmm.HiddenMarkovClassifier
  states: 4
  components: 16
  random_state: ${seed}
