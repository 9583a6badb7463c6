# Dual-attention ResNet, Table 6.
hydra:
  sweeper:
    params:
      model: resnet50_dual
      pool: max,avg,stoch
