"""Error rates, thresholds and intervals from per-image scores, in NumPy."""
