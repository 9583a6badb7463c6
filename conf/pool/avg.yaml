_target_: fld.models.pooling.AveragePool
