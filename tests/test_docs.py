"""The examples in docstrings run, and so do the `python` and `sh` blocks of each page, in order."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
MODULES = [
    "stream",
    *(f"models.{name}" for name in ("adaptive", "arrays", "base", "frames", "tabular", "text")),
]


@pytest.mark.parametrize("name", MODULES)
def test_docstrings(name):
    failed, tried = doctest.testmod(importlib.import_module(f"onlinenb.{name}"))
    assert tried and not failed


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples(page, tmp_path, table):
    """A `text` block that follows one is its output, where … stands for anything."""
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code, output in BLOCK.findall(page.read_text()):
        (tmp_path / "example").write_text(code)
        command = [sys.executable] if language == "python" else ["bash", "-eo", "pipefail"]
        done = subprocess.run(
            [*command, "example"],
            cwd=tmp_path,
            env=env,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, (code, done.stderr)
        expected = ".*".join(map(re.escape, output.split("…")))
        assert not output or re.fullmatch(expected, done.stdout, re.DOTALL), (code, done.stdout)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
