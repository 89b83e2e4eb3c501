"""Parse a maze as people type it or spreadsheets save it, and reject ambiguous input."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from typing import NamedTuple

WALL, FLOOR, START, GOAL, BLANK = "#", ".", "S", "G", " "
SYMBOLS = {"wall": WALL, "floor": FLOOR, "start": START, "goal": GOAL}
MAX_SIZE = 200  # rows, and columns
MAX_CHARACTERS, MAX_BYTES = 1_000_000, 4_000_008  # ample for the largest maze in any format
KEYWORD = re.compile(r"(?i)maze|wall|floor|start|goal|^```|^sep=")  # the last is Excel's
LEGEND = re.compile(r"\S *[=:] *\w\w|\S +[^ -~]+$")  # a symbol, then its meaning in any language
TITLE = re.compile(r"\b(?![SG])[A-Z][a-z]{2}|\b[SG][a-z]{4}|\w\w [a-z]{3}|[a-z]{3} \w")
EXAMPLE = '--symbols "wall=X floor=_ start=A goal=B"'


class Token(NamedTuple):
    """The text of one cell, and its position in the file."""

    symbol: str
    line: int
    column: int

    def make_error(self, message: str, offset: int = 0) -> ValueError:
        return ValueError(f"line {self.line}, column {self.column + offset}: {message}")


Grid = list[list[Token]]
Lines = dict[int, str]  # by line number


def parse_grid(text: str, symbols: str = "") -> Grid:
    """Return the rectangle of cells in `text`, in the four standard symbols."""
    # NFKC turns full-width characters into ASCII.
    all_lines = unicodedata.normalize("NFKC", text.removeprefix("\ufeff")).splitlines()
    if len(text) > MAX_CHARACTERS or max([len(all_lines), *map(len, all_lines)]) > 20 * MAX_SIZE:
        raise ValueError(f"the text is too long for a maze of at most {MAX_SIZE} x {MAX_SIZE}")
    symbol_map = _parse_symbols(unicodedata.normalize("NFKC", symbols))
    lines = _remove_prose(dict(enumerate(all_lines, start=1)), symbol_map)
    rows = [line for line in lines.values() if _compact(line)]
    if not rows:
        raise ValueError("line 1, column 1: there is no maze here; draw one with # . S and G")
    _check_size(len(rows), max(len(_compact(row)) for row in rows))
    joined = "".join(row.strip().rstrip(",;") for row in rows)  # a leading tab may be an indent
    separator = max(",;\t", key=joined.count) if _count_separators(joined) else ""
    grid = [_tokenize(number, line, separator) for number, line in lines.items()]
    for token in (token for row in grid for token in row if token.symbol not in symbol_map):
        found = list(dict.fromkeys(repr(token.symbol[:20]) for row in grid for token in row))
        hint = " If this line is a title, put a blank line between it and the maze."
        hint = hint if lines[token.line] in (rows[0], rows[-1]) else ""
        raise token.make_error(
            f"unknown symbol {token.symbol[:20]!r}.{hint} The symbols found are "
            f"{' '.join(found[:20])}. Use # for wall, . or a space for floor, S for a start and "
            f"G for a goal, or name your own, as in {EXAMPLE}"
        )
    grid = [[token._replace(symbol=symbol_map[token.symbol]) for token in row] for row in grid]
    _check_single_maze(grid)
    grid = _crop_margins(grid if separator else _remove_spacing(grid))
    _check_size(len(grid), len(grid[0]))
    return [[token._replace(symbol=token.symbol.strip() or FLOOR) for token in row] for row in grid]


def _parse_symbols(symbols: str) -> dict[str, str]:
    """Map each valid character to its standard symbol, given an option like "wall=X goal=EF"."""
    custom: dict[str, str] = {}
    for entry in re.findall(r"[^\s,;]+", symbols):
        name, _, characters = entry.partition("=")
        symbol = SYMBOLS.get(name.lower())
        if not symbol or not characters or any(custom.get(c, symbol) != symbol for c in characters):
            raise ValueError(f"give each symbol one meaning, as in {EXAMPLE}, not {entry!r}")
        custom |= dict.fromkeys(characters, symbol)
    symbol_map = {symbol: symbol for symbol in (*SYMBOLS.values(), BLANK)} | custom
    return {character.swapcase(): symbol for character, symbol in symbol_map.items()} | symbol_map


def _check_size(row_count: int, column_count: int) -> None:
    if max(row_count, column_count) > MAX_SIZE:
        size = f"{row_count} x {column_count}"
        raise ValueError(f"a maze has at most {MAX_SIZE} x {MAX_SIZE} cells, got {size}")


def _compact(line: str) -> str:
    """Remove whitespace, separators and quotation marks."""
    return re.sub(r'[\s,;"]', "", line)


def _count_separators(line: str) -> int:
    return len(re.findall("[,;\t]", line))


def _remove_prose(lines: Lines, symbol_map: dict[str, str]) -> Lines:
    """Remove the text above and below the maze. A line that could be a row is kept."""
    compact = {number: _compact(line) for number, line in lines.items() if _compact(line)}
    if len(compact) > 2 and _is_size_header(lines[header := min(compact)], len(compact) - 1):
        lines = {number: line for number, line in lines.items() if number > header}
        del compact[header]
    certain = [number for number in compact if set(compact[number]) <= symbol_map.keys()]
    if compact and not certain:  # every line has unknown symbols, so use the commonest width
        width = Counter(map(len, compact.values())).most_common(1)[0][0]
        certain = [number for number in compact if len(compact[number]) == width]
    widths = {len(text) for number in certain for text in (lines[number].strip(), compact[number])}
    separator_counts = {_count_separators(lines[number]) for number in certain}
    walls = {number for number in certain if set(map(symbol_map.get, compact[number])) == {WALL}}
    spacing = min((below - above for above, below in itertools.pairwise(certain)), default=1)

    def is_row(number: int) -> bool:
        line, adjacent = lines[number], {number - spacing, number + spacing}.intersection(certain)
        fields = [field for field in re.split("[,;\t]", line) if _compact(field)]
        is_tabular = adjacent and len(fields) > 1 and _count_separators(line) in separator_counts
        fits = bool(adjacent - walls and {len(line.strip()), len(compact[number])} & widths)
        return number in certain or bool(is_tabular) or not _is_prose(line, symbol_map, fits)

    rows = list(filter(is_row, compact)) or [1, len(lines)]
    prose = [number for number in compact if not rows[0] <= number <= rows[-1]]
    for number in prose:  # a legend must not contradict the symbols in use
        for symbol, name in re.findall(r"(?i)(\S) *[=:] *(wall|floor|start|goal)", lines[number]):
            if symbol_map.get(symbol, BLANK) not in (BLANK, SYMBOLS[name.lower()]):
                message = f"to make {symbol} a {name}, say --symbols {name.lower()}={symbol}"
                raise Token(symbol, number, lines[number].index(symbol) + 1).make_error(message)
    above = max((number for number in prose if number < rows[0]), default=0)
    below = min((number for number in prose if number > rows[-1]), default=math.inf)
    return {number: line for number, line in lines.items() if above < number < below}


def _is_size_header(line: str, row_count: int) -> bool:
    """Whether `line` is two integers, one of which is `row_count`."""
    size = re.fullmatch(r'[\s"]*([1-9]\d{0,2})[\s,;"x×]+([1-9]\d{0,2})[\s,;"]*', line)
    return size is not None and str(row_count) in size.groups()


def _is_prose(line: str, symbol_map: dict[str, str], fits: bool) -> bool:
    """Whether `line` is a title, a legend or an underline. Stricter if it `fits` as a row."""
    line = re.sub(r'^[\s"]*#+ (?=\w\w)|(?<=\w) #+\s*$', "", line).strip(' \t,;"')  # comment signs
    if KEYWORD.search(line) or (LEGEND.match(line) and not fits):
        return True
    has_cells = any(symbol_map.get(character) in (WALL, FLOOR) for character in line)
    if fits:
        return not has_cells and TITLE.search(line) is not None
    unknown = [character for character in _compact(line) if character not in symbol_map]
    has_words = bool(re.search(r"[^\W\d]{2} | [^\W\d]{2}|[a-z]{3}", line))
    is_varied = len(set(unknown)) > 1 or not line[:1].isalpha()
    return 2 * len(unknown) >= len(_compact(line)) and is_varied and (has_words or not has_cells)


def _tokenize(number: int, line: str, separator: str) -> list[Token]:
    """Return a token for each field of a spreadsheet's row, or else for each character."""
    tokens, column = [], 1
    for field in line.split(separator) if separator else line.rstrip(",;"):
        symbol = field.strip().strip('"').strip() or BLANK
        tokens.append(Token(symbol, number, column + len(field.rstrip()) - len(field.strip())))
        column += len(field) + len(separator)
    return tokens


def _find_nonblank(row: list[Token]) -> list[int]:
    return [index for index, token in enumerate(row) if token.symbol != BLANK]


def _is_all_wall(tokens: list[Token]) -> bool:
    return all(token.symbol == WALL for token in tokens)


def _has_floor_symbol(grid: Grid) -> bool:
    return any(token.symbol == FLOOR for row in grid for token in row)


def _check_single_maze(grid: Grid) -> None:
    """Reject a blank line between two goals or two starts: it may separate two mazes."""
    rows = list(filter(_find_nonblank, grid))
    distances = [below[0].line - above[0].line for above, below in itertools.pairwise(rows)]
    for symbol in GOAL, START:
        indices = [i for i, row in enumerate(rows) if any(token.symbol == symbol for token in row)]
        spacing = min(distances) if distances and len(indices) < len(rows) else 1  # double spacing
        for index in range(min(indices, default=0), max(indices, default=0)):
            if distances[index] > spacing:
                message = "a second maze seems to begin here; keep one, with no blank line in it"
                raise rows[index + 1][0].make_error(message)


def _remove_spacing(grid: Grid) -> Grid:
    """Remove the spaces of a maze whose cells are separated by them."""
    columns = {index for row in grid for index in _find_nonblank(row)}
    left = min(columns)
    stride = math.gcd(*(index - left for index in columns))
    if stride < 2:
        return grid
    dense = [row[left % stride :: stride] for row in grid]
    rows = [row[indices[0] : indices[-1] + 1] for row in dense if (indices := _find_nonblank(row))]
    border = rows[0] + rows[-1] + [row[end] for row in rows for end in (0, -1)]
    if not _has_floor_symbol(grid) and not _is_all_wall(border):
        message = "this space may be floor or may only separate cells; write . for floor"
        raise rows[0][0].make_error(message, offset=1)
    return dense


def _crop_margins(grid: Grid) -> Grid:
    """Remove the blank margins, unless they could be floor."""
    rows = list(filter(_find_nonblank, grid))
    left = min(_find_nonblank(row)[0] for row in rows)
    right = max(_find_nonblank(row)[-1] for row in rows) + 1
    if any(len(row) < right for row in rows):
        raise _make_ragged_error(rows, left)
    cells = [row[left:right] for row in rows]
    if _has_floor_symbol(cells) and all(len(_find_nonblank(row)) == right - left for row in cells):
        return cells
    # Blanks are floor in this file, so a blank margin is unambiguous only behind a wall.
    west, east = [row[0] for row in cells], [row[-1] for row in cells]
    message = "this blank may be floor or only a margin; write . for floor"
    if left > 0 and not _is_all_wall(west):
        raise rows[0][left - 1].make_error(message)
    if all(len(row) > right for row in rows) and not _is_all_wall(east):
        raise rows[0][right].make_error(message)
    for row in grid:
        if len(row) >= right and not _find_nonblank(row):
            is_above, is_below = row[0].line < west[0].line, row[0].line > west[-1].line
            if not _is_all_wall(cells[0] if is_above else cells[-1] if is_below else west + east):
                raise row[left].make_error(message)
    return cells


def _make_ragged_error(rows: Grid, left: int) -> ValueError:
    """Point at the first row whose width is not the commonest."""
    widths = [_find_nonblank(row)[-1] + 1 - left for row in rows]
    expected = Counter(widths).most_common(1)[0][0]
    row, width = next(pair for pair in zip(rows, widths, strict=True) if pair[1] != expected)
    message = f"ragged rows: this one has {width} cells where others have {expected}"
    return row[left + min(width - 1, expected)].make_error(message, offset=int(width < expected))
