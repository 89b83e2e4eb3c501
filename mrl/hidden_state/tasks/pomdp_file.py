"""Parse the `.POMDP` format of Cassandra's pomdp-solve (see the book's page on POMDP files)."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mrl.hidden_state.tasks.pomdp import POMDP, Rewards, Table, find_invalid_rows, make_pomdp

MAX_BYTES, MAX_NAMES, MAX_ENTRIES = 100_000_000, 10_000, 30_000_000
MAX_WRITES = 20 * MAX_ENTRIES  # limits the time that statements with `*` can take

DIMENSIONS = "states", "actions", "observations"
AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}
NUMBER = r"[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+"
NUMBERS = re.compile(rf"\s*+(?:{NUMBER}(?:\s++|$))*+", re.ASCII)
NOT_AN_INDEX = re.compile(rf"(?!\d+$){NUMBER}|[-+]|uniform|identity|reset")
HEADER = re.compile(
    r"(?=[TORdvsao])(?<!\S)(?:([TOR])((?:\s*+:\s*+(?:\*(?=[-+.0-9])|[^\s:]++))++)"
    r"|(discount|values|states|actions|observations|start(?:\s++(?:in|ex)clude)?)\s*+:)"
)


class Statement(NamedTuple):
    line: int
    keyword: str  # such as "T" or "states"
    fields: list[str]  # between the colons of a T, O or R
    body: str  # the text up to the next statement

    def make_error(self, message: str, body_index: int = 0) -> ValueError:
        return ValueError(f"line {self.line + self.body.count('\n', 0, body_index)}: {message}")

    def parse_numbers(self, *shape: int) -> Table:
        body = re.sub(r"([-+])(\s++)", r"\2\1", self.body)  # a sign may precede a space
        end = NUMBERS.match(body).end()  # type: ignore[union-attr]
        if end < len(body):
            word = re.split("[ \t\n]", body[end : end + 40])[0]
            hint = " (write 0.5 for 0,5, and separate numbers by spaces)" * ("," in word)
            raise self.make_error(f"expected a number or a statement, got {word!r}{hint}", end)
        values = np.fromstring(body, sep=" ") if body.strip() else np.zeros(0)
        if len(values) != math.prod(shape):
            expected = " x ".join(map(str, shape or [1]))
            raise self.make_error(f"{self} takes {expected} number(s), got {len(values)}")
        if not abs(values).max() < 1e100:
            raise self.make_error(f"{self} has a number that is too large")
        return values.reshape(shape)

    def __str__(self) -> str:
        return repr(f"{self.keyword}: {' : '.join(self.fields)}".strip()[:80])


def split_statements(text: str) -> Iterator[Statement]:
    """Split `text` at each keyword that is followed by a colon."""
    text = re.sub("#.*", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    current, header_start, body_start = Statement(1, "", [], ""), 0, 0
    for match in HEADER.finditer(text + "\nT:end"):  # a sentinel ends the last statement
        current = current._replace(body=text[body_start : match.start()].replace("\xa0", " "))
        if ":" in current.body and (stray := re.search(r"(?<!\S)\S{0,40}\s{0,9}:", current.body)):
            raise current.make_error(f"{stray[0].strip()!r} is not a statement", stray.end())
        if current.keyword:
            yield current
        elif stray := re.search(r"\S{1,40}", current.body):
            message = f"{stray[0]!r} is not a statement; a comment begins with #"
            raise current.make_error(message, stray.end())
        line = current.line + text.count("\n", header_start, match.start())
        fields = match[2].replace(":", " ").split() if match[1] else []
        current = Statement(line, match[1] or " ".join(match[3].split()), fields, "")
        header_start, body_start = match.span()


def read_pomdp(text: str, name: str = "pomdp") -> POMDP:
    """Parse `text` in the `.POMDP` format. An error names its line.

    >>> read_pomdp("states: 2 actions: stay observations: 1 T: * identity O: * uniform").start
    array([0.5, 0.5])
    """
    preamble: dict[str, Statement] = {}
    builder = None
    for statement in split_statements(text):
        if statement.keyword in AXES:
            builder = builder or TableBuilder(preamble, statement.line)
            builder.apply_statement(statement)
        elif (key := statement.keyword.split()[0]) in preamble or builder:
            raise statement.make_error(f"{statement} may come only once, before any T, O or R")
        else:
            preamble[key] = statement
    return (builder or TableBuilder(preamble, text.count("\n") + 1)).build_pomdp(name)


class TableBuilder:
    """The tables after the statements so far. A later statement overwrites an earlier one."""

    def __init__(self, preamble: dict[str, Statement], line: int) -> None:
        if missing := [dimension for dimension in DIMENSIONS if dimension not in preamble]:
            raise ValueError(f"line {line}: '{missing[0]}:' must be given before this")
        self.names = {dimension: _parse_names(preamble[dimension]) for dimension in DIMENSIONS}
        shapes = {key: tuple(len(self.names[axis]) for axis in AXES[key]) for key in "TO"}
        if (entry_count := sum(map(math.prod, shapes.values()))) > MAX_ENTRIES:
            message = f"T and O would have {entry_count:,} entries, more than {MAX_ENTRIES:,}"
            raise preamble["states"].make_error(message)
        defaults = {"discount": "1", "values": "reward", "start": "uniform"}
        preamble = {key: Statement(line, key, [], defaults[key]) for key in defaults} | preamble
        self.discount = float(preamble["discount"].parse_numbers())
        if not 0 <= self.discount <= 1:
            raise preamble["discount"].make_error("the discount must be from 0 to 1")
        values = preamble["values"].body.strip()
        if values not in ("reward", "rewards", "cost", "costs"):
            raise preamble["values"].make_error(f"values are reward or cost, got {values[:40]!r}")
        self.reward_sign = -1 if values.startswith("cost") else 1
        self.start = self.parse_start(preamble["start"])
        self.tables = {key: np.zeros(shape) for key, shape in shapes.items()}
        self.row_lines = {key: np.zeros(shape[:2], int) for key, shape in shapes.items()}
        self.row_index, self.rows = np.zeros(shapes["T"], np.int32), [np.zeros(shapes["O"][2])]
        self.known_rows, self.write_count = {self.rows[0].tobytes(): 0}, 0

    def parse_index(self, statement: Statement, dimension: str, word: str) -> slice:
        names = self.names[dimension]
        if word == "*":
            return slice(None)
        index = int(word) if word.isdecimal() and len(word) < 10 else names.get(word, len(names))
        if index >= len(names):
            examples = ", ".join(list(names)[:6]) + ", ..." * (len(names) > 6)
            message = f"{word[:40]!r} is none of the {len(names)} {dimension} ({examples})"
            raise statement.make_error(message)
        return slice(index, index + 1)

    def parse_start(self, statement: Statement) -> Table:
        words, start = statement.body.split(), np.zeros(len(self.names["states"]))
        is_index = len(words) == 1 and words[0].isdecimal() and (len(start), words) != (1, ["1"])
        if statement.keyword != "start" or is_index or not re.match(NUMBER, "".join(words[:1])):
            for word in ["*"] if words == ["uniform"] else words:
                start[self.parse_index(statement, "states", word)] = 1
            start = 1 - start if statement.keyword == "start exclude" else start
            if not start.any():
                raise statement.make_error("no state is left to start in")
            return start / start.sum()
        start = statement.parse_numbers(len(start))
        if len(find_invalid_rows(start)):
            raise statement.make_error(f"start must be 0 or more and sum to 1, got {start.sum():g}")
        return start

    def apply_statement(self, statement: Statement) -> None:
        """The fields select a part of the table, and the body fills the remaining axes."""
        key, axes, (*others, last) = statement.keyword, AXES[statement.keyword], statement.fields
        is_name = any(last in names for names in self.names.values())
        if len(others) == len(axes) or (not is_name and NOT_AN_INDEX.fullmatch(last)):
            statement = statement._replace(fields=others, body=last + statement.body)  # extra colon
        if not len(axes) - 2 <= (count := len(statement.fields)) <= len(axes):
            message = f"{key} takes {len(axes) - 2} to {len(axes)} fields, got {count}"
            raise statement.make_error(message)
        fields = statement.fields + ["*"] * (len(axes) - count)
        index = tuple(self.parse_index(statement, *pair) for pair in zip(axes, fields, strict=True))
        shape = [len(self.names[axis]) for axis in axes[count:]]
        if key == "R":
            self.write_rewards(index, statement.parse_numbers(*shape))
        else:
            self.tables[key][index] = self.parse_probabilities(statement, shape)
            self.row_lines[key][index[:2]] = statement.line
            self.write_count += self.tables[key][index].size
        if self.write_count > MAX_WRITES or len(self.rows) * len(self.rows[0]) > MAX_ENTRIES:
            raise statement.make_error("the statements up to here set too many entries")

    def parse_probabilities(self, statement: Statement, shape: list[int]) -> Any:
        body = statement.body.strip()
        if body == "uniform" and shape:
            return 1 / shape[-1]
        if body == "identity" and len(shape) == 2 and shape[0] == shape[1]:
            return np.eye(shape[0])
        if body == "reset" and shape and statement.keyword == "T":
            return self.start
        return statement.parse_numbers(*shape)

    def write_rewards(self, index: tuple[slice, ...], values: Table) -> None:
        view = self.row_index[index[:3]]
        if index[3] == slice(None):  # whole rows: one, or one for each next state
            rows = np.atleast_2d(values) + np.zeros_like(self.rows[0])
            view[:] = list(map(self.intern_row, rows))
        else:  # one observation's entry, in each row that the view refers to
            in_use = np.unique(view)
            rows = np.array([self.rows[row] for row in in_use])
            rows[:, index[3]] = values
            view[:] = np.fromiter(map(self.intern_row, rows), np.int32)[in_use.searchsorted(view)]
            self.write_count += 4 * view.size
        self.write_count += view.size + rows.size + 100 * (len(rows) - 1)

    def intern_row(self, row: Table) -> int:
        """Return the index of `row` in `self.rows`, appending it if it is new."""
        index = self.known_rows.setdefault(key := row.tobytes(), len(self.rows))
        if index == len(self.rows):
            self.rows.append(np.frombuffer(key))
        return index

    def build_pomdp(self, name: str) -> POMDP:
        names: Any = {f"{axis[:-1]}_names": list(self.names[axis]) for axis in DIMENSIONS}
        for key, table in self.tables.items():
            for action, state in find_invalid_rows(table):
                label = f"'{key}: {names['action_names'][action]} : {names['state_names'][state]}'"
                row, line = table[action, state], self.row_lines[key][action, state]
                if not line:
                    raise ValueError(f"the row {label} is never given")
                cause = "has a negative entry" if row.min() < 0 else f"sums to {row.sum():g}, not 1"
                raise ValueError(f"line {line}: the row {label} {cause}")
        rewards = Rewards(self.row_index, np.array(self.rows) * self.reward_sign + 0.0)  # no -0.0
        tables = self.tables["T"], self.tables["O"], rewards, self.start
        return make_pomdp(*tables, self.discount, name=name, **names)


def _parse_names(statement: Statement) -> dict[str, int]:
    """Map each name to its index. A count stands for the names 0, 1, 2 and so on."""
    words, dimension = statement.body.split(maxsplit=MAX_NAMES), statement.keyword
    if len(words) == 1:
        with contextlib.suppress(ValueError):
            words = list(map(str, range(min(int(words[0]), MAX_NAMES + 1))))
    if not 0 < len(words) <= MAX_NAMES:
        raise statement.make_error(f"there must be 1 to {MAX_NAMES:,} {dimension}")
    names = {word: index for index, word in enumerate(words)}
    for index, word in enumerate(words):
        if names[word] != index:
            raise statement.make_error(f"two of the {dimension} are called {word[:40]!r}")
        if word != str(index) and (word == "*" or word.isdecimal() or re.fullmatch(NUMBER, word)):
            raise statement.make_error(f"give a count of {dimension}, or names; got {word[:40]!r}")
    return names
