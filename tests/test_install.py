"""The package, installed outside the checkout with only its declared dependencies."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

QUICK_BUILD = os.environ | {"CFLAGS": "-O0"}


def run(*command, cwd):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=QUICK_BUILD, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.mark.timeout(600)
def test_an_installed_copy_does_the_main_job(tmp_path, table):
    """The wheel is built from the sdist, so a file that either lacks shows here."""
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__"),
    )
    run(sys.executable, "-m", "build", cwd=source)
    (target,) = (source / "dist").glob("*.whl")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    tools = tmp_path / "env" / "bin"
    run(tools / "pip", "install", "--quiet", "--no-compile", target, cwd=tmp_path)
    shutil.rmtree(source)

    found = run(
        tools / "onlinenb",
        "replay",
        table,
        "--json",
        "--save",
        "model",
        "--report",
        "report.html",
        cwd=tmp_path,
    )
    assert json.loads(found)["accuracy"] > 0.75
    stream = f"{tools}/onlinenb publish {table}"
    stream += f" | {tools}/python -m onlinenb run --state state --init model"
    assert run("sh", "-c", stream, cwd=tmp_path).count("\n") == 300
    code = """
import importlib.resources, onlinenb, onlinenb.kafka.worker, onlinenb.report.prometheus
assert importlib.resources.files(onlinenb).joinpath("py.typed").is_file()
assert "/env/" in onlinenb.__file__
model = onlinenb.load("model").partial_fit([{"body": "card"}], ["billing"])
print(model.predict_one({"body": "refund my card"}))
"""
    assert run(tools / "python", "-c", code, cwd=tmp_path) == "billing\n"
