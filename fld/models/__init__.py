"""Networks as plain torch modules. Each maps grey pixels from 0 to 1 to the logit of being a spoof."""
