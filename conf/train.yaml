defaults:
  - _self_
  - launch
  - trainer: default
  - optimizer: adam
  - schedule: constant
  - loss: bce
  - pool: stoch
  - augmentation: rotate
  - model: effb0_se
  - callbacks: null
  - search: null
  - experiment: null
  - debug: null

# The dual-attention paper's recipe. A model's file replaces what its own recipe does differently.
lr: 1.0e-4
dropout: 0.3
epochs: 20
batch_size: 16
pretrained: true  # or false, a file of the backbone's weights, or hf-hub:NAME
freeze: false  # train only what follows the backbone
augment: true
views: null  # augment each image this many times in all, so that a frozen backbone's features can be cached
attacks: null  # further views, which must be rejected
patches: null
label_smoothing: 0.0
balance: false  # give both classes the same weight in the loss

seed: 0
init: null  # a trained run to start from
cv: null  # validate on this many folds of the training subjects, then train on all of them
test: true  # false leaves the test images unread
threshold: 0.5  # or eer, apcer:TARGET, bpcer:TARGET, fitted on validation
monitor: ace  # the validation figure that picks epochs and winners
patience: null  # stop after this many validations without a better one
prune: false  # stop jobs that fall behind the others of their launch
pruner:
  _target_: optuna.pruners.SuccessiveHalvingPruner
  min_resource: 2
  reduction_factor: 3

module:
  _target_: fld.training.module.LivenessModule

callbacks:
  best_epoch:
    _target_: fld.training.selection.BestEpoch
    monitor: ${monitor}
  patience:
    _target_: fld.training.selection.Patience
    monitor: ${monitor}
    validations: ${patience}
  history:
    _target_: fld.training.records.History
  resume:
    _target_: fld.training.records.ResumeFile
