"""Imports point one way, and the front door is light."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import freqlearn

PACKAGE = Path(freqlearn.__file__).parent
# A module may import from its own layer and from those after it.
LAYERS = [
    "__main__ cli model_files site report classroom exercises",
    "studies ledger plots",
    "validation",
    "estimation simulation comparison stats reading",
    "parameters units",
    "engine",
    "models",
    "trials tasks paths",
    "order wording",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names.split()}


def imported_parts(path):
    """The top-level parts of freqlearn that a file imports, in functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, _, rest in (name.partition(".") for name in names):
            if package == "freqlearn":
                yield rest.partition(".")[0]


def test_imports_point_one_way():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert part in DEPTH, f"Add {part} to LAYERS"
        # The package's own exports come from every layer, so they count as the top one.
        upward += [(path, to) for to in imported_parts(path) if DEPTH.get(to, 0) < DEPTH[part]]
    assert not upward


@pytest.mark.parametrize("module", ["freqlearn", "freqlearn.cli"])
def test_nothing_heavy_is_imported_at_first(module):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "numba", "matplotlib", "sphinx", "nbformat"} & set(loaded)


def test_no_package_file_holds_logic():
    for path in PACKAGE.rglob("__init__.py"):
        kinds = {type(node) for node in ast.parse(path.read_text(encoding="utf-8")).body}
        assert kinds <= {ast.Expr, ast.Import, ast.ImportFrom, ast.Assign}, path


def test_a_type_checker_sees_through_the_lazy_names(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import freqlearn as fl\nfl.fit(1)\nfl.stats.lm()\nfl.plots.forrest\n")
    settings = ["--no-error-summary", "--follow-imports=silent", "--no-site-packages"]
    found = subprocess.run(
        [sys.executable, "-m", "mypy", *settings, "--ignore-missing-imports", script.name],
        cwd=tmp_path,
        env=os.environ | {"MYPYPATH": str(PACKAGE.parent)},
        capture_output=True,
        text=True,
    ).stdout
    assert 'argument "models" in call to "fit"' in found
    assert 'in call to "lm"' in found
    assert 'no attribute "forrest"' in found
