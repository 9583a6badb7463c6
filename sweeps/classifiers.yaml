# Dual-attention ResNet, Figure 10, and LBP. For fld.probe.
hydra:
  sweeper:
    params:
      cv: "null"
      classifier: mlp,random_forest,logistic,knn,svm_linear,svm_rbf,naive_bayes,decision_tree,hmm,autoencoder,lbp
