"""Puts the expressions of a question in each shape that its cues allow."""
