"""The local page: see a file's structure, correct it, ask questions and download the result."""

from cellsense.serve.server import create_app, listen

__all__ = ["create_app", "listen"]
