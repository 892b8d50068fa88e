"""Works out the tables of a sheet and their structure."""

from cellsense.structure.analysis import analyse, analyse_table
from cellsense.structure.hints import Hint
from cellsense.structure.model import StructureModel, load_model

__all__ = ["Hint", "StructureModel", "analyse", "analyse_table", "load_model"]
