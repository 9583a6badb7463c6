# Dual-attention ResNet, Table 7.
hydra:
  sweeper:
    params:
      model: resnet50_dual
      lr: 0.01,0.001,0.0001
      dropout: 0.1,0.2,0.3
