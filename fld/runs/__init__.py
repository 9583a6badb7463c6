"""Run folders and the table of a launch."""
