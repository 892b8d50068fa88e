"""Loaders of the public labelled data. Each takes the folder that holds its source."""
