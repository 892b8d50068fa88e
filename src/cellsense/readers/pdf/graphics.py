"""Take the rules, fills and figures of a page from PDFium."""

from collections.abc import Iterator

import numpy as np
from pypdfium2 import raw

from cellsense.core.arrays import Floats, Ints
from cellsense.readers.pdf.page import Drawing, is_thin, turned
from cellsense.readers.pdf.pdfium import outputs, plain, results

_MOST_SEGMENTS = 4_000  # a longer path is a map or a plot
_MOST_OBJECTS = 50_000  # of a page's graphics, the rest are passed over
_DEEPEST_FORM = 8
_LUMINANCE = np.array([0.3, 0.59, 0.11])
_NO_BOXES = np.zeros((0, 4))


def read_drawing(page: int) -> Drawing:
    """Read a page's graphics, placed as in the file but with y downwards."""
    count = plain(raw.FPDFPage_CountObjects)(page)
    objects = results(raw.FPDFPage_GetObject, page, range(count))
    parts = list(_drawings(objects, np.diag([1.0, -1.0, 1.0]), 0))
    return Drawing(
        np.concatenate([part.patches for part in parts]),
        np.concatenate([part.shades for part in parts]),
        np.concatenate([part.figures for part in parts]),
    )


def _drawings(objects: list[int], matrix: Floats, depth: int) -> Iterator[Drawing]:
    kinds = np.array(results(raw.FPDFPageObj_GetType, objects))
    paths, images, forms = (
        [objects[index] for index in np.flatnonzero(kinds == kind)[:_MOST_OBJECTS].tolist()]
        for kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM)
    )
    boxes = _bounds(images, matrix)
    is_rule = is_thin(boxes)  # TeX draws its rules as images of one pixel
    yield Drawing(boxes[is_rule], np.zeros(is_rule.sum(), np.intp), boxes[~is_rule])
    if paths:
        yield _paths(paths, matrix)
    if forms and depth < _DEEPEST_FORM:
        for form, inner in zip(forms, _matrices(forms), strict=True):
            count = plain(raw.FPDFFormObj_CountObjects)(form)
            children = results(raw.FPDFFormObj_GetObject, form, range(count))
            yield from _drawings(children, inner @ matrix, depth + 1)


def _paths(paths: list[int], matrix: Floats) -> Drawing:
    """Sort paths into rules, filled rectangles and figures. Only the wide ones are traced."""
    boxes = _bounds(paths, matrix)
    is_filled, is_stroked = outputs(raw.FPDFPath_GetDrawMode, paths, kind=np.int32, width=2).T > 0
    fills, strokes = (
        outputs(function, paths, kind=np.uint32, width=4)
        for function in (raw.FPDFPageObj_GetFillColor, raw.FPDFPageObj_GetStrokeColor)
    )
    is_filled &= fills[:, 3] > 0
    is_stroked &= strokes[:, 3] > 0
    fill_shades, stroke_shades = _shades(fills), _shades(strokes)
    counts = np.array(results(raw.FPDFPath_CountSegments, paths))
    is_rule = is_thin(boxes)
    rules = np.flatnonzero(is_rule & (is_filled | is_stroked))
    traced = np.flatnonzero(~is_rule & (counts > 1) & (counts <= _MOST_SEGMENTS))
    patches, owners = [boxes[rules]], [rules]
    shades = [np.where(is_stroked, stroke_shades, fill_shades)[rules]]
    is_figure = ~is_rule & (counts > _MOST_SEGMENTS)
    if len(traced):
        points, kinds, path = _points([paths[i] for i in traced], counts[traced], matrix)
        path = traced[path]
        lines = turned(np.hstack([np.roll(points, 1, axis=0), points]), 0)
        is_move = kinds == raw.FPDF_SEGMENT_MOVETO
        is_move[np.diff(path, prepend=-1) > 0] = True
        sides = lines[:, 2:] - lines[:, :2]
        is_straight = (kinds == raw.FPDF_SEGMENT_LINETO) & (sides.min(1) < 0.6) & ~is_move
        # A part of a path is a rectangle, perhaps with round corners, if it is mostly straight.
        firsts = np.flatnonzero(is_move)
        lengths = sides.sum(1) * ~is_move
        is_boxy = np.add.reduceat(lengths * is_straight, firsts) >= 0.8 * np.add.reduceat(
            lengths, firsts
        )
        is_figure[path[firsts[~is_boxy]]] = True
        areas = np.hstack([f.reduceat(points, firsts) for f in (np.minimum, np.maximum)])
        filled = is_boxy & is_filled[path[firsts]]
        stroked = is_straight & is_stroked[path] & is_boxy[is_move.cumsum() - 1]
        patches += [areas[filled], lines[stroked]]
        owners += [path[firsts[filled]], path[stroked]]
        shades += [fill_shades[owners[1]], stroke_shades[owners[2]]]
    order = np.argsort(np.concatenate(owners), kind="stable")
    return Drawing(np.concatenate(patches)[order], np.concatenate(shades)[order], boxes[is_figure])


def _points(paths: list[int], counts: Ints, matrix: Floats) -> tuple[Floats, Ints, Ints]:
    """List the end of each segment of some paths, with its kind and the index of its path."""
    owners = np.arange(len(paths)).repeat(counts)
    numbers = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    handles = np.array(paths, np.uint64)[owners].tolist()
    segments = results(raw.FPDFPath_GetPathSegment, handles, numbers.tolist())
    points = outputs(raw.FPDFPathSegment_GetPoint, segments, kind=np.float32, width=2)
    matrices = (_matrices(paths) @ matrix)[owners, :, :2]
    placed = points[:, :1] * matrices[:, 0] + points[:, 1:] * matrices[:, 1] + matrices[:, 2]
    return placed, np.array(results(raw.FPDFPathSegment_GetType, segments)), owners


def _matrices(objects: list[int]) -> Floats:
    matrices = np.zeros((len(objects), 3, 3))
    stated = outputs(raw.FPDFPageObj_GetMatrix, objects, kind=np.float32, width=6)
    matrices[:, :, :2], matrices[:, 2, 2] = stated.reshape(-1, 3, 2), 1
    return matrices


def _bounds(objects: list[int], matrix: Floats) -> Floats:
    if not objects:
        return _NO_BOXES
    corners = outputs(raw.FPDFPageObj_GetBounds, objects, kind=np.float32, width=4).reshape(-1, 2)
    return turned((corners @ matrix[:2, :2] + matrix[2, :2]).reshape(-1, 4), 0)


def _shades(colours: Ints) -> Ints:
    """Give the grey that each colour, with its opacity, makes on white paper."""
    shades: Ints = (255 - (255 - colours[:, :3] @ _LUMINANCE) * colours[:, 3] / 255).round()
    return shades.astype(np.intp)
