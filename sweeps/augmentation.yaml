# Dual-attention ResNet, Figure 7.
hydra:
  sweeper:
    params:
      model: resnet50_dual
      augment: false,true
