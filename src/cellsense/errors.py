"""The errors that input can cause."""


class CellsenseError(Exception):
    """Base of every error that input can cause. The message is one line that names the cause."""


class ReadError(CellsenseError):
    """A file is missing, empty, damaged, encrypted or of a format that is not supported."""


class LimitError(ReadError):
    """A file is past one of the stated limits."""


class ModelError(CellsenseError):
    """A model folder is incomplete, or was trained on another version of the features."""


class WriteError(CellsenseError):
    """An output cannot be written as asked."""
