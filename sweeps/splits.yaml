# TL-Efficient-SE, Tables 6 and 7.
hydra:
  sweeper:
    params:
      model: effb0_se
      split: random_70_15_15,random_70_20_10
      data.sensor: each
