"""Runs the papers' experiments, and prints their tables with our figures beside theirs."""
