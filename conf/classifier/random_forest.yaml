_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 300
n_jobs: -1
random_state: ${seed}
