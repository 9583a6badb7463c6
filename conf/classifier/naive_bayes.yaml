_target_: sklearn.naive_bayes.GaussianNB
