"""What cells mean: their typed values, their text as shown, and their labels."""

from cellsense.values.values import Values

__all__ = ["Values"]
