"""Time onlinenb beside its peers, and print Markdown tables."""

import argparse
import importlib
import os
import platform
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

SECTIONS = [
    "headline",
    "events",
    "arrays",
    "operations",
    "commands",
    "durability",
    "memory",
    "limits",
    "serving",
    "kafka",
    "cluster",
]
SECTIONS += ["forest", "accuracy", "text", "orders"]

parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all)")
parser.add_argument("--data", type=Path, help="a folder of CSVs with the label last, for accuracy")
parser.add_argument("--scale", type=float, default=1.0, help="shrink the inputs, for a quick look")
parser.add_argument("--chart", type=Path, help="draw every ratio into this SVG")
options = parser.parse_args()
if unknown := set(options.sections) - set(SECTIONS):
    parser.error(f"there is no section {unknown.pop()}")

for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # these would hold the peers' BLAS back
    os.environ.pop(name, None)
warnings.simplefilter("ignore")
libraries = ", ".join(f"{name} {version(name)}" for name in ("river", "scikit-learn", "samlb"))
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {libraries}\n")
with tempfile.TemporaryDirectory() as folder:
    options.folder = Path(folder)
    for section in options.sections or SECTIONS:
        importlib.import_module(f"bench.{section}").run(options)
if options.chart:
    importlib.import_module("bench.chart").draw(options.chart)
