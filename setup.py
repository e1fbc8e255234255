"""Compile every module that imports cython, in parallel. The rest is in pyproject.toml."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {"language_level": 3, "infer_types": True, "cdivision": True, "auto_pickle": False}
# No fast-math and no fused multiply-add: NaN means missing, and results must not vary by processor.
FLAGS = (
    [] if os.name == "nt" else ["-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
)
JOBS = os.cpu_count() or 1

if __name__ == "__main__":
    modules = [
        Extension(".".join(path.with_suffix("").parts), [str(path)], extra_compile_args=FLAGS)
        for path in sorted(Path("onlinenb").rglob("*.py"))
        if re.search(r"^(import|from) cython\b", path.read_text("utf-8"), re.MULTILINE)
    ]
    setup(
        ext_modules=cythonize(
            modules, nthreads=JOBS, build_dir="build", compiler_directives=DIRECTIVES
        ),
        options={"build_ext": {"parallel": JOBS}},
    )
