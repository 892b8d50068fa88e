"""A paper's cell classifier as the product's structure model.

Both papers start from one table whose bounds are known. So the shipped model still finds the
tables, their titles, kinds and totals, and the paper's model replaces the labels that it has.
"""

from pathlib import Path

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.cells import COLUMN_HEADER, DATA, ROLES, ROW_HEADER, SECTION
from cellsense.core.ranges import Range
from cellsense.papers.classifier import Classifier
from cellsense.papers.imtqa_features import imtqa_sample, number_cells
from cellsense.papers.tabularnet_features import tabularnet_sample
from cellsense.structure.network.model import Scores, load_model
from cellsense.structure.network.window import Window
from cellsense.structure.ranges.regions import find_tables
from cellsense.training.example import ROLES_OF_TYPES
from cellsense.values import Values

_TYPES_TO_ROLES = np.eye(len(ROLES))[list(ROLES_OF_TYPES)]


class PaperStructureModel:
    """Labels each table that the shipped model finds."""

    def __init__(self, folder: Path) -> None:
        self._classifier = Classifier.load(folder)
        self.name = self._classifier.settings.encoder
        self.relations = load_model().relations

    def predict(self, values: Values, window: Window) -> Scores:
        """Score each slot."""
        scores = load_model().predict(values, window)
        rows, columns = window.rows.shown, window.columns.shown
        areas = [Range(rows[0], columns[0], rows[-1] + 1, columns[-1] + 1)]
        if not window.is_table:
            areas = [area for area, _ in find_tables(values.sheet, window, scores)]
        for area in areas:
            where = slice(*rows.searchsorted(area[::2])), slice(*columns.searchsorted(area[1::2]))
            if window.grid[where].size:
                self._relabel(values, window, scores, where)
        return scores

    def _relabel(
        self, values: Values, window: Window, scores: Scores, where: tuple[slice, slice]
    ) -> None:
        grid = window.grid[where]
        if self._classifier.settings.paper == "im-tqa":
            sample = imtqa_sample(*number_cells(values, grid))
        else:
            lines = window.rows.shown[where[0]], window.columns.shown[where[1]]
            sample = tabularnet_sample(values, grid, *lines)
        found = {task: tables[0] for task, tables in self._classifier.predict([sample]).items()}
        zones = scores.zones[where][..., : len(ROLES)]
        if "header_type" in found:
            scores.header_types[where] = found["header_type"][sample.nodes]
            _replace_roles(zones, scores.header_types[where] @ _TYPES_TO_ROLES)
        if "field_role" in found:
            scores.field_roles[where] = found["field_role"][sample.nodes]
        if "top_header" in found:
            top, left = found["top_header"][:, 1, None], found["left_header"][:, 1]
            roles = np.zeros_like(zones)
            roles[..., COLUMN_HEADER] = top
            roles[..., ROW_HEADER], roles[..., DATA] = (1 - top) * left, (1 - top) * (1 - left)
            _replace_roles(zones, roles)


def _replace_roles(zones: Floats, roles: Floats) -> None:
    """Share out each slot's chance of being in a table anew. Neither paper knows sections."""
    sections = zones[..., SECTION].copy()
    zones[:] = roles * (zones.sum(-1) - sections)[..., None]
    zones[..., SECTION] = sections
