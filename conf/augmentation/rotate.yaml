_target_: fld.images.changes.RotateAndScale
degrees: 20
scale: [0.9, 1.1]
