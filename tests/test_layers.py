"""Imports go one way, and the default path stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "cellsense"

# A module may import from its own line and from the lines above it.
LAYERS = """
    errors
    core
    text
    values
    readers
    structure
    flatten
    outputs corrections
    questions
    render
    table
    document
    stacking
    exports
    batch serve mcp
    training
    papers
    evaluation
    __init__
    cli
    __main__
"""
LEVELS = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}


def imported_modules(node):
    """List what is imported at run time, inside functions too."""
    match node:
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            return
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            assert not level, "imports are absolute"
            yield from (f"{module}.{alias.name}" for alias in names)
    for child in ast.iter_child_nodes(node):
        yield from imported_modules(child)


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cellsense", *arguments]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert log.returncode in (0, 3), log.stderr[-300:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.stderr.splitlines()}


def test_no_import_goes_to_a_later_layer():
    backward = []
    for path in SOURCE.rglob("*.py"):
        importer = path.relative_to(SOURCE).parts[0].removesuffix(".py")
        assert importer in LEVELS, f"give {importer} a place in LAYERS"
        for module in imported_modules(ast.parse(path.read_bytes())):
            package, name, *_ = [*module.split("."), "__init__"]
            if package == "cellsense" and LEVELS.get(name, LEVELS["__init__"]) > LEVELS[importer]:
                backward.append(f"{path.relative_to(SOURCE)} imports {module}")
    assert backward == []


def test_help_loads_no_model_and_no_array_library():
    loaded = modules_loaded_by("--help")
    assert "click" in loaded
    assert not loaded & {"numpy", "pyarrow", "onnxruntime", "duckdb", "torch"}


@pytest.mark.parametrize("arguments", [["flatten"], ["ask", "How many units in 2024?"]], ids=str)
def test_the_default_path_imports_no_torch(arguments):
    command, *rest = arguments
    loaded = modules_loaded_by(command, "examples/car-sales.xlsx", *rest)
    assert "onnxruntime" in loaded
    assert not loaded & {"torch", "transformers", "sklearn"}
