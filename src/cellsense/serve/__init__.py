"""The local page: see a file's structure, correct it, ask questions and download the result."""

from cellsense.serve.server import create_app, listen, unsaved_files

__all__ = ["create_app", "listen", "unsaved_files"]
