"""Answers questions over tables: a network picks cells and an operation, and code computes."""

from cellsense.questions.answer import Answer
from cellsense.questions.answerer import Answerer

__all__ = ["Answer", "Answerer"]
