"""The examples in the README and the docs run, and their links lead somewhere.

A page's blocks run in order, in a folder that holds a copy of examples/. A block is passed over
if it installs or tests the project, or if ``<!-- not run -->`` stands on the line before it.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\s*)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
INSTALLS_OR_TESTS = re.compile(r"pip install|apt(-get)? install|pytest|\.ci/run|-m venv")
OPTIONAL = {"langchain_core", "llama_index", "distributed", "torch"}


def examples_in(page):
    for marked, language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "console":
            code = "\n".join(line[2:] for line in code.splitlines() if line.startswith("$ "))
        is_code = language in ("python", "sh", "bash", "console")
        if is_code and not marked and not INSTALLS_OR_TESTS.search(code):
            yield language, code


def run_shell(code):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", code.replace(".venv/bin/", "")],
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", [p for p in PAGES if any(examples_in(p))], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, code in examples_in(page):
        if language != "python":
            run_shell(code)
            continue
        try:
            exec(compile(code, page.name, "exec"), names)
        except ModuleNotFoundError as error:
            if error.name not in OPTIONAL:
                raise
            pytest.skip(f"{error.name} is not installed")


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text("utf-8")))
    links = re.findall(r"\]\((?!\w+:|#)([^)#\s]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []
