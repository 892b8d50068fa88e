"""Pictures of a sheet with its structure: HTML for files and notebooks, text for terminals."""

from cellsense.render.html import answer_html, document_html, layout_html, standalone_html

__all__ = ["answer_html", "document_html", "layout_html", "standalone_html"]
