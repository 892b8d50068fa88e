"""TabularNet and RGCN-RCI as published. Torch is imported only once one of them is loaded."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from cellsense.core.extras import needs_extra

if TYPE_CHECKING:
    from cellsense.papers.structuring import PaperStructureModel


def load_structure_model(folder: Path) -> PaperStructureModel:
    """Load a trained TabularNet, RGCN or baseline for `cellsense.read`."""
    with needs_extra("papers"):
        from cellsense.papers.structuring import PaperStructureModel
    return PaperStructureModel(folder)
