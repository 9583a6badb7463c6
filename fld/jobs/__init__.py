"""From a job's config to its outcome: train, evaluate, calibrate and probe."""
