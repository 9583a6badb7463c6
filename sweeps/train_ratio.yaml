# Dual-attention ResNet, Figure 8: 50% to 90% of the subjects for training and validation.
hydra:
  sweeper:
    params:
      model: resnet50_dual
      split: subject
      split.test_share: 0.5,0.4,0.3,0.2,0.1
