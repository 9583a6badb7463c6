_target_: sklearn.svm.SVC
kernel: rbf
C: 10.0
gamma: scale
