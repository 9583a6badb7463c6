_target_: sklearn.neural_network.MLPClassifier
hidden_layer_sizes: [512, 128]
max_iter: 200
random_state: ${seed}
