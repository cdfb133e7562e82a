"""Imports run one way, and the slow ones wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["grammars", "dsl", "enumerator", "mdl"]


@pytest.mark.parametrize("package", LAYERS)
def test_no_package_imports_a_later_one(package):
    later = {*LAYERS[LAYERS.index(package) + 1 :], "tests", "benchmarks"}
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
                assert not {module.partition(".")[0] for module in modules} & later, path


@pytest.mark.parametrize(
    ("module", "unwanted"), [("dsl", "numba"), ("enumerator.search", "sklearn"), ("mdl.cli", "numpy")]
)
def test_slow_libraries_are_not_loaded_early(module, unwanted):
    script = f"import sys, {module}; assert {unwanted!r} not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
