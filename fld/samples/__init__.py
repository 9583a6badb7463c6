"""From folders and tables to a split table of samples. No torch."""
