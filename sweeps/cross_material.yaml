# Leave each material out in turn.
hydra:
  sweeper:
    params:
      split: cross_material
      split.material: each
