"""Compile every module that imports cython or has a .pxd. The rest is in pyproject.toml."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {"language_level": 3, "infer_types": True, "cdivision": True, "auto_pickle": False}
# No fast-math and no fused multiply-add: NaN means missing, and results must not vary by processor.
FLAGS = ["-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
# Pythons differ in the level that they pass on, and below -O3 few of these loops are vectorised.
LONG_LOOPS = ["-O3"]
# AdaptiveNB's loops are over a few classes or eight lanes. -O3 spends longer setting them up than
# they run, and unrolls the lanes before they can be vectorised.
SHORT_LOOPS = ["-O2", "-ftree-vectorize", "-fpeel-loops", "--param=max-completely-peel-times=4"]
# These kernels never meet NaN, and are mostly `min` and `max`, which are then one instruction each.
FINITE = {"curves", "ratios", "slopes"}
MISREAD = {
    r"except [\w.]+, .*": "needs parentheses, and `# fmt: skip` to keep them",
    r"[=<>] \d+ / \d+(?![.\d])": "would divide as whole numbers",
}
JOBS = os.cpu_count() or 1


def is_compiled(path):
    imports = re.search(r"^(import|from) cython\b", path.read_text("utf-8"), re.MULTILINE)
    return imports or path.with_suffix(".pxd").exists()


def checked(path):
    """Refuse what Cython compiles to something other than what Python means."""
    for pattern, remedy in MISREAD.items():
        if found := re.search(pattern, path.read_text("utf-8")):
            raise SystemExit(f"{path}: `{found[0]}` {remedy}")
    return str(path)


def flags_for(path):
    flags = [*FLAGS, "-fomit-frame-pointer"]
    if "-O" not in os.environ.get("CFLAGS", ""):
        flags += LONG_LOOPS * (path.parent.name in ("likelihoods", "batch", "storage"))
        flags += SHORT_LOOPS * ("adaptive" in path.parts)
    flags += ["-ffinite-math-only", "-fno-signed-zeros"] * (path.stem in FINITE)
    return [] if os.name == "nt" else flags


if __name__ == "__main__":
    modules = [
        Extension(
            ".".join(path.with_suffix("").parts),
            [checked(path)],
            extra_compile_args=flags_for(path),
        )
        for path in sorted(Path("onlinenb").rglob("*.py"))
        if is_compiled(path)
    ]
    setup(
        ext_modules=cythonize(
            modules, nthreads=JOBS, build_dir="build", compiler_directives=DIRECTIVES
        ),
        options={"build_ext": {"parallel": JOBS}},
    )
