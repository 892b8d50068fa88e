"""SQL over tidy tables, on DuckDB."""

from cellsense.outputs.sql.database import Database, left_out
from cellsense.outputs.sql.errors import QueryError

__all__ = ["Database", "QueryError", "left_out"]
