"""Find which chapter a handed-in notebook is, and the code on which each of its answers depends.

Marking runs that code alone (a program slice). So it skips a chapter's experiments, and a crash or
an endless loop elsewhere in the notebook costs the student nothing.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from tools import clean
from tools.names import find_assigned_names, find_read_names

type Attempt = tuple[str, ...]  # statements, of which the last calls an exercise's check

DEFINITIONS = ast.FunctionDef, ast.ClassDef
IMPORTS = ast.Import, ast.ImportFrom
MIN_LINE_LENGTH = 20  # a shorter line could be in any notebook
# These magics run their code in the notebook's namespace, so it is analysed without them.
CELL_MAGIC = re.compile(r"\A\s*%%(time|capture|prun)\b.*")
LINE_MAGIC = re.compile(r"(?m)^([ \t]*(?:[\w, ]+=[ \t]*)?)%(?:time|prun)[ \t]+")
# These can affect any answer: a star import, %run, or a change to the import path.
GLOBAL_EFFECT = re.compile(r"^from \S+ import \*|run_line_magic\('run'|\bsys\.path\b")
FILE_NAME = re.compile(r"(?:\w[\w.-]*/)*\w[\w.-]*\.[A-Za-z]\w{0,4}")  # relative, without ".."


@dataclass(frozen=True)
class Exercise:
    number: str
    check_name: str
    check_cell: str  # as the clean chapter has it


@dataclass(frozen=True)
class Statement:
    code: str
    tree: ast.AST
    assigned: set[str]
    read: set[str] = field(default_factory=set)
    mutated: set[str] = field(default_factory=set)  # as in `x[0] = 1` or `x.append(1)`
    file_names: set[str] = field(default_factory=set)


@cache
def list_exercises() -> dict[int, list[Exercise]]:
    """Return each chapter's checks, numbered as the headings above them are."""
    exercises: dict[int, list[Exercise]] = {}
    for path, notebook in clean.load_chapters().items():
        chapter, number = exercises.setdefault(int(path.name[:2]), []), "1"
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                number = [number, *re.findall(r"(?m)^(?:### |\*\*)(\d+)\. ", cell.source)][-1]
            elif "check" in cell.metadata.get("tags", ()):
                check_name = re.findall(r"\bcheck_\w+", cell.source)[-1]
                chapter.append(Exercise(number, check_name, cell.source))
    return exercises


def identify_chapter(sources: list[str]) -> int | None:
    """Return the chapter with which `sources` share most lines that no other chapter has."""
    chapters = _index_chapters_by_line()
    votes = Counter(chapter for line in _select_lines(sources) if (chapter := chapters.get(line)))
    return max(sorted(votes), key=votes.__getitem__, default=None)


def parse_cells(cells: list[str]) -> list[Statement]:
    """Return the top-level statements of some code cells."""
    return [statement for cell in cells for statement in _parse_cell(cell)]


def list_attempts(statements: list[Statement], exercise: Exercise, chapter: int) -> list[Attempt]:
    """Return programs that end in the library's check. The answer is right if any one passes.

    They try the answer wherever the student checked it, latest first and perhaps under another
    name, and as it stands at the notebook's end.
    """
    checks = [
        (statements[:index], ast.unparse(node))
        for index, statement in enumerate(statements)
        if not isinstance(statement.tree, DEFINITIONS)
        for node in ast.walk(statement.tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == exercise.check_name
    ][::-1]
    checks.insert(1, (statements, exercise.check_cell))
    import_check = f"from mrl.exercises.chapter{chapter:02} import {exercise.check_name}"
    attempts = []
    for include_readers in False, True:
        for earlier, call in checks:
            names = find_read_names(call) - {exercise.check_name}
            program = _slice_program(earlier, names, include_readers)
            attempts.append((*program, f"{import_check}\n{call}"))
    return list(dict.fromkeys(attempts))


def _slice_program(
    statements: list[Statement], names: set[str], include_readers: bool
) -> list[str]:
    """Return the statements that assign or mutate `names`, and all that those depend on.

    `include_readers` adds those that only read a needed variable, since they might mutate it.
    """
    imported = {name for s in statements if isinstance(s.tree, IMPORTS) for name in s.assigned}
    needed, variables, selected = names | {"*"}, set[str](), set[int]()
    while additions := [
        (index, s)
        for index, s in enumerate(statements)
        if index not in selected
        and ((s.assigned | s.mutated - imported) & needed or s.read & variables)
    ]:
        for index, statement in additions:
            selected.add(index)
            needed |= statement.read
            is_pure = isinstance(statement.tree, DEFINITIONS) and not statement.read & variables
            if include_readers and not is_pure and not isinstance(statement.tree, IMPORTS):
                variables |= statement.assigned
    return [statements[index].code for index in sorted(selected)]


@cache
def _parse_cell(cell: str) -> list[Statement]:
    try:
        python = CELL_MAGIC.sub("", cell)
        if not python.lstrip().startswith("%%"):
            python = LINE_MAGIC.sub(r"\1", python)
        python = TransformerManager().transform_cell(python)
        return [_analyse_statement(tree) for tree in ast.parse(python).body]
    except (SyntaxError, ValueError, RecursionError):
        # Running it will give the error, for the answers that it was meant to define.
        names = re.findall(r"(?m)^\s*(?:def|class) +(\w+)|^(\w+) *=", cell)
        return [Statement(cell, ast.Pass(), {function or variable for function, variable in names})]


def _analyse_statement(tree: ast.stmt) -> Statement:
    """A file counts as a variable, which an import reads, and any use of its name may mutate."""
    code = ast.unparse(tree)
    assigned = find_assigned_names(code) | ({"*"} if GLOBAL_EFFECT.search(code) else set())
    strings = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    words = (word for text in strings if isinstance(text, str) for word in text.split())
    file_names = set(filter(FILE_NAME.fullmatch, words))
    files = {Path(name).name for name in file_names}
    imports = re.findall(r"\b(?:from|import) ([\w., ]+)", code)
    modules = {f"{name}.py" for name in re.findall(r"\w+", " ".join(imports))}
    mutated = set() if isinstance(tree, DEFINITIONS) else files.union(_find_mutated_names(tree))
    read = find_read_names(code) | files | modules
    return Statement(code, tree, assigned, read, mutated, file_names)


def _find_mutated_names(tree: ast.stmt) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            node = node.value.func
        elif not isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
            continue
        while isinstance(node, ast.Attribute | ast.Subscript):
            if isinstance(node := node.value, ast.Name):
                yield node.id


@cache
def _index_chapters_by_line() -> dict[str, int | None]:
    """Return the chapter of each line, or None for a line that several chapters have."""
    chapters: dict[str, int | None] = {}
    for path, notebook in clean.load_chapters().items():
        for line in _select_lines([cell.source for cell in notebook.cells]):
            chapters[line] = None if line in chapters else int(path.name[:2])
    return chapters


def _select_lines(sources: list[str]) -> set[str]:
    """Return the lines that could identify a chapter."""
    lines = {line.strip() for source in sources for line in source.splitlines()}
    lines = {line for line in lines if not re.match(r"import |from (?!mrl\.exercises)", line)}
    return {line for line in lines if len(line) >= MIN_LINE_LENGTH or line.startswith("def ")}
