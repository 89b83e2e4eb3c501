"""What the API page lists, and the imports that let its examples run as they are pasted."""

import ast
import doctest
import importlib
import inspect
import pkgutil
import re
import sys
import textwrap
from collections import defaultdict
from functools import cache
from types import ModuleType
from typing import Any

import mrl
from tools.names import find_assigned_names, find_read_names

CHECKS, LAST = "mrl.exercises.chapter", ("mrl.exercises", "mrl.plots")


@cache
def list_sections() -> dict[str, dict[str, Any]]:
    """Each public module and its names, by the path from which to import them.

    A public module is a package with `__all__`, or a module that one exports. Each chapter's
    checks stand under `mrl.exercises`.
    """
    submodules = list(pkgutil.walk_packages(mrl.__path__, "mrl."))
    modules, sections = (
        [importlib.import_module(each.name) for each in submodules if each.ispkg],
        {},
    )
    for module in modules:
        values = {name: getattr(module, name) for name in getattr(module, "__all__", ())}
        modules += [v for v in values.values() if inspect.ismodule(v) and v not in modules]
        names = {f"{module.__name__}.{n}": v for n, v in values.items() if not inspect.ismodule(v)}
        if names:
            sections[module.__name__] = names
    for chapter in (each.name for each in submodules if each.name.startswith(CHECKS)):
        for name, value in vars(importlib.import_module(chapter)).items():
            if name.startswith("check_"):
                sections["mrl.exercises"][f"{chapter}.{name}"] = value
    return dict(sorted(sections.items(), key=lambda section: (section[0] in LAST, section[0])))


def make_page() -> str:
    """Return the sections in MyST, each led by its module's summary."""
    parts = []
    for section in list_sections():
        lead = (inspect.getdoc(sys.modules[section]) or "").partition("\n\n")[0]
        parts.append(f"## `{section}`\n\n{lead}\n\n```{{eval-rst}}\n.. api:: {section}\n```")
    return "\n\n".join(parts)


def is_code(value: Any) -> bool:
    """Whether this is a class or a function, compiled or not, rather than a constant."""
    return inspect.isclass(value) or inspect.isroutine(inspect.unwrap(value))


def add_imports(docstring: str, owner: Any) -> str:
    """`owner`'s docstring, its example led by imports of what doctest takes from the module."""
    examples = doctest.DocTestParser().get_examples(docstring)
    module = inspect.getmodule(getattr(owner, "fget", getattr(owner, "func", owner)))
    if not examples or module is None:
        return docstring
    lines, names_by_module = [], defaultdict(list)
    for name in sorted(
        _find_free_names([example.source for example in examples]) & vars(module).keys()
    ):
        value = getattr(module, name)
        if inspect.ismodule(value) and not value.__name__.startswith("mrl."):
            lines.append(f"import {value.__name__}" + f" as {name}" * (value.__name__ != name))
        else:
            names_by_module[_find_import_path(name, value, module)].append(name)
    sources = sorted(names_by_module, key=lambda source: (source.startswith("mrl"), source))
    lines += [f"from {source} import {', '.join(names_by_module[source])}" for source in sources]
    text, first = docstring.split("\n"), examples[0]
    text[first.lineno : first.lineno] = [f"{' ' * first.indent}>>> {line}" for line in lines]
    return "\n".join(text)


def describe_constant(path: str, value: Any) -> str:
    """An entry for a constant, or for an object such as a teacher: its start, and its import."""
    if getattr(value, "__doc__", None) != type(value).__doc__:
        return add_imports(inspect.getdoc(value) or "", value)
    source, _, name = path.rpartition(".")
    shown = textwrap.shorten(re.sub(" at 0x\\w+", "", repr(value)), 160, placeholder=" ...")
    return f">>> from {source} import {name}\n>>> {name}\n{shown}"


def _find_free_names(statements: list[str]) -> set[str]:
    """The names that some statement reads before an earlier one has set them."""
    needed, known = set[str](), set[str]()
    for statement in statements:
        needed |= find_read_names(statement) - known
        known |= find_assigned_names(statement)
    return needed


def _find_import_path(name: str, value: Any, module: ModuleType) -> str:
    """Where a reader would import it from: the page if it is there, or else where it is defined."""
    for path, public in (item for names in list_sections().values() for item in names.items()):
        if public is value and path.endswith(f".{name}"):
            return path.removesuffix(f".{name}")
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.ImportFrom) and any(a.name == name for a in node.names):
            return node.module or ""
    return module.__name__
