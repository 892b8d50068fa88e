"""Picks the model that a user's folder holds: one of the product's kind, or one of a paper.

A folder is for one task, so the other task gets the shipped model. The papers' models build on
the product's structure and questions, and need torch, which is imported only once one is picked.
"""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cellsense.core.extras import needs_extra
from cellsense.core.model_folder import opened, read_config
from cellsense.errors import ModelError
from cellsense.structure.network.model import ARCHITECTURE, TASK, StructureModel, load_model

if TYPE_CHECKING:
    from cellsense.questions.model import CellPicker

Folder = str | PathLike[str]


def choose_structure_model(folder: Folder | None) -> StructureModel:
    """Load the model that finds tables and their structure."""
    config = _config_for(TASK, folder)
    if folder is None or config is None:
        return load_model()
    if config.get("architecture") == ARCHITECTURE:
        return load_model(folder)
    with needs_extra("papers"):
        from cellsense.papers.structuring import PaperStructureModel
    return opened(PaperStructureModel, Path(folder))


def choose_answer_model(folder: Folder | None) -> CellPicker:
    """Load the model that answers questions."""
    from cellsense.questions import model

    config = _config_for(model.TASK, folder)
    if folder is None or config is None:
        return model.load_answer_model()
    if config.get("architecture") != model.RCI_ARCHITECTURE:
        return model.load_answer_model(folder)
    with needs_extra("papers"):
        from cellsense.papers.answering import RCIAnswerModel
    return opened(RCIAnswerModel, Path(folder))


def _config_for(task: str, folder: Folder | None) -> dict[str, object] | None:
    """Give the folder's config, if it is that of a model for `task`."""
    if folder is None:
        return None
    config = read_config(Path(folder))
    if "task" not in config:
        raise ModelError(f"the config in {folder} names no task")
    return config if config["task"] == task else None
