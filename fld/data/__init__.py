"""The DataModule, its datasets and augmentation. It knows no network."""
