"""Works out the tables of a sheet and their structure."""

from cellsense.structure.hints import Hint
from cellsense.structure.network.model import StructureModel, load_model
from cellsense.structure.pipeline import analyse, analyse_table

__all__ = ["Hint", "StructureModel", "analyse", "analyse_table", "load_model"]
