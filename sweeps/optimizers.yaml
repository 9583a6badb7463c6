# Dual-attention ResNet, Table 8. The paper gives no rate for GD or SGD, so validation picks each optimiser's.
hydra:
  sweeper:
    params:
      model: resnet34,resnet34_dual,resnet50,resnet50_dual
      optimizer: gd,sgd,adam
      lr: 0.1,0.01,0.001,0.0001
