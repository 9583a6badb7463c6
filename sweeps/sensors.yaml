# TL-Efficient-SE, Table 5.
hydra:
  sweeper:
    params:
      model: effb0_se
      split: random_80_20
      data.sensor: each
