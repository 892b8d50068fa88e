"""Measures the product's accuracy: ``python -m cellsense.evaluation DATA SUITES``."""
