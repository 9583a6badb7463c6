_target_: sklearn.tree.DecisionTreeClassifier
max_depth: null
random_state: ${seed}
