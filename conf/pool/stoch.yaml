_target_: fld.models.pooling.StochasticPool
