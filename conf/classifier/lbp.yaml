# @package _global_
# The classical floor: local binary patterns under an RBF SVM.
defaults:
  - svm_rbf@classifier

features: lbp
model: null
pool: null
