_target_: torch.optim.SGD
weight_decay: 0.0
full_batch: true  # one step per epoch
