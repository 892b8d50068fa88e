"""Reads a question, and links each of its phrases to what a frame holds."""
