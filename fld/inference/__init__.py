"""Trained models: loading, scoring, explaining and exporting them."""
