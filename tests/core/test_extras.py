import importlib

import pytest

from cellsense.core.extras import needs_extra
from cellsense.errors import CellsenseError


def test_a_missing_library_names_the_extra_and_how_to_install_it():
    advice = r"no_such_library.*pip install \"\.\[dask\]\""
    with pytest.raises(CellsenseError, match=advice), needs_extra("dask"):
        importlib.import_module("no_such_library")
