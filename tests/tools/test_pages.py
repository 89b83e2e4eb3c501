"""The reference pages name only code that exists, and give its true defaults."""

import ast
import importlib
import inspect
import pkgutil
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

import mrl

ROOT = Path(__file__).parents[2]
PAGES = ["architecture", "departures", "notation", "paper-map", "references", "teaching"]


def list_code_spans(page):
    """The page's inline code, in order."""
    text = (ROOT / f"book/{page}.md").read_text("utf-8")
    return re.findall(r"`([^`\n]+)`", re.sub(r"(?s)```.*?```", "", text))


@cache
def read_words(*patterns):
    files = [path for pattern in patterns for path in ROOT.glob(pattern)]
    return {word for path in files for word in re.findall(r"\w+", path.read_text("utf-8"))}


@cache
def index_library():
    """Every module and top-level object of mrl, under its short name. Some share a name."""
    objects = defaultdict(list)
    for found in pkgutil.walk_packages(mrl.__path__, "mrl."):
        module = importlib.import_module(found.name)
        for name, value in [(found.name.rpartition(".")[2], module), *vars(module).items()]:
            objects[name].append(value)
    return objects


def resolve_name(dotted):
    first, *rest = dotted.split(".")
    objects = index_library().get(first, [])
    for name in rest:
        members = [getattr(t, "__annotations__", {}) | dict(inspect.getmembers(t)) for t in objects]
        objects = [each[name] for each in members if name in each]
    return objects


def name_exists(span):
    if "/" in span or span.endswith(".cff"):
        return (ROOT / span).exists()
    if re.fullmatch(r"test_\w+", span):
        return span in read_words("tests/**/test_*.py")
    if re.fullmatch(r"[A-Z]\w*|\w+(\.\w+)+", span):
        return bool(resolve_name(span))
    if re.fullmatch(r'\w+|"\w+"', span):
        return span.strip('"') in read_words("mrl/**/*.py")
    if span.startswith("make "):
        return f"\n{span.split()[1]}:" in (ROOT / "Makefile").read_text("utf-8")
    return True


@pytest.mark.parametrize("page", PAGES)
def test_what_a_page_names_exists(page):
    assert list_code_spans(page)
    assert [span for span in list_code_spans(page) if not name_exists(span)] == []


@pytest.mark.parametrize(
    "span", ["mrl/gone.py", "test_" + "gone", "Gone", "Maze.gone", "gone_name", "make gone"]
)
def test_a_name_that_is_gone_is_noticed(span):
    assert not name_exists(span)


def test_the_departures_page_gives_the_defaults():
    """A `setting=value` belongs to the last class or method named that takes such a setting."""
    defaults, stated = {}, []
    for span in list_code_spans("departures"):
        if match := re.fullmatch(r"(\w+)=(.+)", span):
            stated.append((span, ast.literal_eval(match[2]) == defaults.get(match[1])))
        elif span[0].isupper() and callable(owner := resolve_name(span)[0]):
            defaults |= {n: p.default for n, p in inspect.signature(owner).parameters.items()}
    assert stated
    assert [span for span, right in stated if not right] == []


@pytest.mark.parametrize("page", PAGES)
def test_tables_fit_a_phone(page):
    lines = (ROOT / f"book/{page}.md").read_text("utf-8").splitlines()
    assert [line for line in lines if line.startswith("|---") and line.count("|") > 5] == []
