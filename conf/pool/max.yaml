_target_: fld.models.pooling.MaxPool
