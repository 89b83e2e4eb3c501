import ast
import builtins
import doctest
import importlib
import inspect
from pathlib import Path

import nbformat
import pytest

from tools import api
from tools.names import find_read_names

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted(ROOT.glob("notebooks/**/[0-9][0-9]_*.ipynb"))


def list_docstrings(section):
    """Each docstring of the section's section, as the page shows it."""
    for path, value in api.list_sections()[section].items():
        if not api.is_code(value):
            yield path, api.describe_constant(path, value)
            continue
        yield path, api.add_imports(inspect.getdoc(value) or "", value)
        for name, member in vars(value).items() if inspect.isclass(value) else ():
            if not name.startswith("_"):
                member = getattr(member, "__func__", member)
                yield f"{path}.{name}", api.add_imports(inspect.getdoc(member) or "", member)


def get_import_path(section, name):
    """A module that a section exports has a section under its own name."""
    value = getattr(importlib.import_module(section), name)
    return value.__name__ if inspect.ismodule(value) else f"{section}.{name}"


def test_the_public_modules_are_found():
    sections = {"hidden_state", "self_model", "studies", "studies.stats", "studies.part1", "plots"}
    assert {f"mrl.{section}" for section in sections} <= api.list_sections().keys()
    assert "mrl.exercises.chapter02.check_assign_credit" in api.list_sections()["mrl.exercises"]


@pytest.mark.parametrize("section", api.list_sections())
def test_each_public_name_has_a_docstring(section):
    names = api.list_sections()[section]
    assert [path for path, text in list_docstrings(section) if path in names and not text] == []


@pytest.mark.parametrize("section", api.list_sections())
def test_an_example_imports_all_that_it_uses(section):
    """Doctest runs the examples among their module's names. A reader pastes them among none."""
    for path, text in list_docstrings(section):
        code = "".join(example.source for example in doctest.DocTestParser().get_examples(text))
        names = dict(vars(builtins), __conditional_annotations__=None)  # the compiler adds it
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                exec(ast.unparse(node), names)
            elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler):
                names[node.name] = None
            elif isinstance(getattr(node, "ctx", None), ast.Store):
                names[getattr(node, "id", "")] = None
        assert find_read_names(code) <= names.keys(), path


def test_an_example_imports_from_public_modules():
    shown = dict(list_docstrings("mrl.hidden_state"))["mrl.hidden_state.contest"]
    assert ">>> from mrl.hidden_state import contest\n>>> " in shown


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_all_that_a_chapter_imports_is_on_the_page(path):
    listed = {
        name for names in api.list_sections().values() for name in names
    } | api.list_sections().keys()
    code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    imported = {
        get_import_path(node.module, alias.name)
        for node in ast.walk(ast.parse("\n".join(code)))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("mrl")
        for alias in node.names
    }
    assert imported and imported <= listed
