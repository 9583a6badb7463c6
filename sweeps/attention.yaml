# Dual-attention ResNet, Tables 4 and 5.
hydra:
  sweeper:
    params:
      model: resnet34,resnet34_dual,resnet50,resnet50_dual
