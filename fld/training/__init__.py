"""Training: the LightningModule, one job from its folder to its scores, hardware and W&B."""
