"""Trains the network that relates the labels of a table."""
