"""Classical classifiers on fixed features."""
