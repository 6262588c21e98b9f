"""The API page lists every public function, and each has an example for the doctests to run."""

import importlib
import inspect
import re

import pytest

import freqlearn
from freqlearn.paths import PROJECT

PAGE = (PROJECT / "book/reference/api.md").read_text(encoding="utf-8")
MODULES = ["freqlearn", *re.findall(r"automodule:: (\S+)", PAGE)]


def test_the_page_lists_all_that_the_package_exports():
    listed = re.findall(r"auto(?:function|class|exception):: freqlearn\.(\w+)(?![\w.])", PAGE)
    assert sorted(listed) == sorted(set(freqlearn.__all__) - {"plots", "stats"})


@pytest.mark.parametrize("name", MODULES)
def test_every_public_function_has_an_example(name):
    module = importlib.import_module(name)
    members = {member: getattr(module, member) for member in module.__all__}
    functions = {member: value for member, value in members.items() if inspect.isfunction(value)}
    assert functions
    assert [member for member, value in functions.items() if ">>>" not in value.__doc__] == []


@pytest.mark.parametrize("page", ["models", "engine"])
def test_the_manuals_examples_run(page):
    text = (PROJECT / f"book/reference/{page}.md").read_text(encoding="utf-8")
    names = {}
    exec("\n".join(re.findall(r"(?s)```python\n(.*?)```", text)), names)
    assert names["trials"]["choice"].notna().all()
