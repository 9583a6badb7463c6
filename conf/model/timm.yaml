# @package _global_
# Any timm backbone: model=timm model.name=NAME
model:
  _target_: fld.models.plain.PlainNetwork
  name: resnet18.a1_in1k
  pretrained: ${pretrained}
  image_size: ${image_size}
  pool: ${pool}
  dropout: ${dropout}
  pool_stem: false  # use the same kind of pool in a ResNet's stem

image_size: null  # null is the backbone's own
