"""Pixels: decoding, the cache, capture changes and synthetic prints. No torch."""
