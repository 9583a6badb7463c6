_target_: fld.probing.autoencoder.LiveAutoencoder
bottleneck: 32
live_quantile: 0.9  # this share of held-out live images scores at least 0.5
random_state: ${seed}
