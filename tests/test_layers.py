import ast
import subprocess
import sys

from tests.support import ROOT

LAYERS = ["core", "storage", "models", "formats", "stream", "kafka", "report", "http", "cli"]


def imports():
    for path in (ROOT / "onlinenb").glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    name = f"{getattr(node, 'module', '')}.{alias.name}".lstrip(".")
                    yield (
                        path.relative_to(ROOT).parts,
                        name.removeprefix("cython.cimports.").split("."),
                    )


def test_imports_point_down():
    ours = [
        (place, name) for place, name in imports() if name[0] == "onlinenb" and name[1] in LAYERS
    ]
    assert len(ours) > 100
    assert [
        (place, name) for place, name in ours if LAYERS.index(name[1]) > LAYERS.index(place[1])
    ] == []


def test_one_package_imports_the_kafka_client():
    assert {place[1:3] for place, name in imports() if name[0] == "kafka"} == {("kafka", "client")}


def test_importing_and_learning_load_nothing_heavy():
    code = "import sys, onlinenb; onlinenb.AdaptiveNB().fit([[1]], [0]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sklearn", "scipy", "pandas", "kafka", "matplotlib"} & set(loaded)
