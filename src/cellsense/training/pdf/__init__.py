"""Trains the networks of the PDF reader on pages that are typeset for the purpose."""
