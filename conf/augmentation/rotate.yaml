_target_: fld.data.augment.RotateAndScale
degrees: 20
scale: [0.9, 1.1]
