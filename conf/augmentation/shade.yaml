_target_: fld.data.augment.TurnAndShade
gamma: [67, 150]
contrast: 0.25
brightness: 0.1
