# Dual-attention ResNet, Figure 9.
hydra:
  sweeper:
    params:
      model: vgg19,densenet121,inception_v3,xception,resnet50,resnet50_dual
