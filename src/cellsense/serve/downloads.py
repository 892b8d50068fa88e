"""What leaves the page: files to download, and text to paste."""

import codecs
import io
import re
import tempfile
import zipfile
from pathlib import Path, PurePath

import pyarrow as pa

from cellsense.core.ranges import Range
from cellsense.errors import LimitError
from cellsense.exports import Tables, write_tables
from cellsense.exports.streams import write_csv
from cellsense.flatten import Shape
from cellsense.render.view import SheetView

_MOST_CELLS_COPIED = 2_000_000
_LONGEST_NAME = 30  # characters of the file's name, and of the table's


def stem(file: str, table: str, shape: Shape) -> str:
    """Name a download after its file, its table if it has one, and any shape but the usual."""
    own = PurePath(file).stem
    if not table and shape == "tidy":
        return own
    words = (re.sub(r"\W+", "-", name).strip("-")[:_LONGEST_NAME] for name in (own, table))
    return "-".join(filter(None, [*words, shape * (shape != "tidy")]))


def exported(tables: Tables, format: str, name: str) -> tuple[bytes, str]:
    """Give a file's content and name: a zip archive, where the format holds one table a file."""
    with tempfile.TemporaryDirectory() as folder:
        paths = write_tables(tables, Path(folder, f"table.{format}"), format=format)
        files = {name + path.name.removeprefix("table"): path.read_bytes() for path in paths}
    if format in ("csv", "tsv"):  # without the mark, Excel reads them in the system's code page
        files = {own: codecs.BOM_UTF8 * (not text.isascii()) + text for own, text in files.items()}
    if len(files) == 1:
        return next(iter(files.values())), f"{name}.{format}"
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for own, content in files.items():
            archive.writestr(own, content)
    return packed.getvalue(), f"{name}.{format}.zip"


def sheet_text(view: SheetView, area: Range) -> bytes:
    """Give cells as the sheet shows them, parted by tabs."""
    bottom, right = map(min, area[2:], view.bounds[2:])
    area = area._replace(bottom=max(bottom, area.top + 1), right=max(right, area.left + 1))
    _check_size(area.height * area.width)
    sheet = view.sheet
    columns = [[""] * area.height for _ in range(area.width)]
    cells = sheet.cells_in(area)
    places = (sheet.rows[cells] - area.top).tolist(), (sheet.columns[cells] - area.left).tolist()
    for row, column, text in zip(*places, view.values.texts(cells), strict=True):
        columns[column][row] = text
    return _tabbed(pa.table(columns, names=[""] * area.width), with_names=False)


def flat_text(table: pa.Table, area: Range) -> bytes:
    """Give cells of a flattened table, parted by tabs; whole columns come with their names."""
    columns = list(range(area.left, min(area.right, table.num_columns)))
    part = table.select(columns).slice(area.top, area.height)
    _check_size(len(part) * len(columns))
    return _tabbed(part, with_names=len(part) == len(table) > 1)


def _check_size(cells: int) -> None:
    if cells > _MOST_CELLS_COPIED:
        raise LimitError(f"{cells:,} cells are too many to copy; download the table")


def _tabbed(table: pa.Table, *, with_names: bool) -> bytes:
    names = table.column_names if with_names else ["-"] * table.num_columns
    write_csv(table.rename_columns(names), text := io.BytesIO(), delimiter="\t")
    lines = text.getvalue().removesuffix(b"\r\n")
    return lines if with_names else lines.partition(b"\r\n")[2]
