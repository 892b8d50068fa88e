"""Imports go one way, never in a circle nor by string, and the default path stays light.

An import inside a function counts like any other. One that only annotations need does not run, and
is passed over.
"""

import ast
import subprocess
import sys
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "cellsense"

# A module may import from its own line and from the lines above it. Its longest name here counts.
LAYERS = """
    errors
    core
    text
    values
    readers
    structure
    flatten
    outputs corrections
    render
    questions
    training.example training.metrics training.muon training.recurrence
    training.encoders training.loop
    papers
    model_choice
    table
    document
    stacking
    exports
    batch serve mcp evaluation.matching
    training
    papers.reproduce
    evaluation
    __init__
    cli
    __main__
"""
LEVELS = {name: level for level, line in enumerate(LAYERS.splitlines()) for name in line.split()}
# The public names and the commands load on first use, so that `--help` starts at once.
LAZY = {"__init__", "cli"}
BY_STRING = {"__import__", "import_module", "resolve_name", "run_module", "module_from_spec"}


@cache
def modules_of(package):
    """Parse each module, under its name within the package."""
    return {
        ".".join(path.relative_to(package).with_suffix("").parts).removesuffix(".__init__"): (
            ast.parse(path.read_bytes())
        )
        for path in package.rglob("*.py")
    }


def imported_names(node):
    match node:
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            node = ast.Module(node.orelse, [])
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names, level):
            assert not level, "imports are absolute"
            yield from (f"{module}.{alias.name}" for alias in names)
    for child in ast.iter_child_nodes(node):
        yield from imported_names(child)


def longest_start(name, among):
    """Give the longest of `among` that is the dotted name, or holds it."""
    while name and name not in among:
        name = name.rpartition(".")[0]
    return name


@cache
def import_graph(package):
    modules = modules_of(package)
    return {
        module: {
            longest_start(inner, modules) or "__init__"
            for top, _, inner in (name.partition(".") for name in imported_names(tree))
            if top == package.name
        }
        for module, tree in modules.items()
    }


def backward_imports(package):
    graph = import_graph(package)
    levels = {module: LEVELS.get(longest_start(module, LEVELS)) for module in graph}
    assert [m for m in graph if levels[m] is None] == [], "give these a place in LAYERS"
    return [(a, b) for a in graph for b in graph[a] if levels[b] > levels[a]]


def circle_in(package):
    try:
        TopologicalSorter(import_graph(package)).prepare()
    except CycleError as error:
        return set(error.args[1])
    return set()


def importers_by_string(package):
    def names_in(tree):
        return {getattr(n, field, None) for n in ast.walk(tree) for field in ("id", "attr", "name")}

    return {module for module, tree in modules_of(package).items() if names_in(tree) & BY_STRING}


def package_of(folder, sources):
    for name, source in sources.items():
        path = folder / "cellsense" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    return folder / "cellsense"


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "cellsense", *arguments]
    log = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert log.returncode in (0, 3), log.stderr[-300:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.stderr.splitlines()}


def test_no_import_goes_to_a_later_layer():
    assert backward_imports(SOURCE) == []


def test_no_modules_import_each_other_in_a_circle():
    assert circle_in(SOURCE) == set()


def test_only_the_lazy_front_doors_import_by_string():
    assert importers_by_string(SOURCE) == LAZY


def test_an_import_from_a_later_layer_is_found(tmp_path):
    sources = {
        "core/sheet.py": "def late():\n    import cellsense.table",
        "papers/rci.py": "from cellsense.training import loop, teach",
        "table.py": "",
        "training/loop.py": "",
        "training/teach.py": "",
    }
    found = backward_imports(package_of(tmp_path, sources))
    assert sorted(found) == [("core.sheet", "table"), ("papers.rci", "training.teach")]


@pytest.mark.parametrize(
    ("last", "circle"),
    [
        ("import cellsense.core.a", {"core.a", "core.b", "core.c"}),
        ("def late():\n    from cellsense.core.b import thing", {"core.b", "core.c"}),
        ("from cellsense.core import thing", {"core", "core.a", "core.b", "core.c"}),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    import cellsense.core.b", {"core.b", "core.c"}),
        ("if TYPE_CHECKING:\n    import cellsense.core.a", set()),
    ],
)
def test_a_circle_within_one_layer_is_found(tmp_path, last, circle):
    sources = {
        "core/__init__.py": "from cellsense.core.a import thing",
        "core/a.py": "from cellsense.core import b",
        "core/b.py": "from cellsense.core.c import thing",
        "core/c.py": last,
    }
    assert circle_in(package_of(tmp_path, sources)) == circle


@pytest.mark.parametrize(
    "source",
    [
        "from importlib import import_module as load",
        "import importlib\nimportlib.import_module('cellsense.papers')",
        "__import__('cellsense.papers')",
        "import pkgutil\npkgutil.resolve_name('cellsense.papers')",
    ],
)
def test_an_import_by_string_is_found(tmp_path, source):
    sources = {"core/a.py": source, "core/b.py": "from importlib.resources import files"}
    assert importers_by_string(package_of(tmp_path, sources)) == {"core.a"}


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
