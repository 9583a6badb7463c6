# @package _global_
# Off, until augment=true or another choice of augmentation turns it on.
defaults:
  - rotate@augmentation

augment: false
