"""Trains the structure network: ``python -m cellsense.training.structure DATA FOLDER``."""
