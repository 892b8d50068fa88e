"""Trains the answer network: `python -m cellsense.training.answers --help`."""
