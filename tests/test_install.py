"""The package, installed outside the checkout with only its declared dependencies."""

import json
import shutil
import subprocess
import sys
import sysconfig

from tests.support import ROOT


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def lend_compiled(source):
    """Compiling again would take minutes, so the build finds this checkout's results up to date."""
    platform = f"lib.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
    for folder, pattern, target in [("build", "*.c", "build"), (".", "*.so", f"build/{platform}")]:
        for path in (ROOT / folder / "onlinenb").rglob(pattern):
            copy = source / target / path.relative_to(ROOT / folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def test_an_installed_copy_does_the_main_job(tmp_path, table):
    """The wheel is built from the sdist, so a file that either lacks shows here."""
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "build", "dist", "*.so", "*.egg-info", "__pycache__"),
    )
    lend_compiled(source)
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", cwd=source)
    shutil.unpack_archive(*(source / "dist").glob("*.tar.gz"), tmp_path / "sdist")
    (unpacked,) = (tmp_path / "sdist").iterdir()
    assert files_in(unpacked / "onlinenb") == files_in(source / "onlinenb")
    lend_compiled(unpacked)
    run(sys.executable, "-m", "build", "--no-isolation", "--wheel", "-o", tmp_path, cwd=unpacked)
    (target,) = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    tools = tmp_path / "env" / "bin"
    run(tools / "pip", "install", "--quiet", "--no-compile", target, cwd=tmp_path)
    shutil.rmtree(source)
    shutil.rmtree(unpacked)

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
