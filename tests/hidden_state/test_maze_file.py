import contextlib
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mrl.hidden_state import Maze, load_maze

ROWS = ["#######", "#S....#", "#.#.#.#", "#.#G#.#", "#######"]
CLEAN = "\n".join(ROWS)
SPACES = [row.replace(".", " ") for row in ROWS]


def join_cells(separator, rows=ROWS, before="", after=""):
    return "\n".join(before + separator.join(row) + after for row in rows)


SPELLINGS = {
    "windows": "\ufeff" + "\r\n".join(ROWS) + "\r\n",
    "old mac": "\r".join(ROWS),
    "lower case": CLEAN.lower(),
    "blank lines": "\n \n" + "\n\n".join(ROWS) + "\n\n",
    "trailing spaces": join_cells("", after="  "),
    "indented": join_cells("", before="    "),
    "indented by tabs": join_cells("", before="\t"),
    "title": "My maze, version 2\n" + CLEAN,
    "title as wide as the maze": "Maze 12\n" + CLEAN,
    "comment title": "# Maze 7\n" + CLEAN,
    "underlined title": "Cheese\n======\n\n" + CLEAN,
    "title of two letters": "T1\n" + CLEAN,
    "full width": CLEAN.translate({ord(c): ord(c) + 0xFEE0 for c in "#.SG"}),
    "full-width spaces": join_cells("", SPACES).replace(" ", "\u3000"),
    "japanese title": "迷路の例\n" + CLEAN,
    "markdown fence": f"# Maze\n\nOur maze.\n\n```text\n{CLEAN}\n```\n",
    "legend": CLEAN + "\n# = wall\n. floor\nS start\n\nG: goal, S = Start",
    "japanese legend": CLEAN + "\n# 壁\n. 通路",
    "excel's hint": "sep=;\n" + join_cells(";"),
    "size": "5 7\n" + CLEAN,
    "size in a sheet": "7,5,,,,,\n" + join_cells(","),
    "size in words": "height 5\nwidth 7\nmap\n" + CLEAN,
    "a stray blank line": "\n".join([*ROWS[:2], "", *ROWS[2:]]),
    "space for floor": join_cells("", SPACES),
    "space for floor, with margins": "         \n" + join_cells("", SPACES, "  ", "  "),
    "set apart": join_cells(" "),
    "set apart widely": join_cells("  ", before=" "),
    "set apart, space for floor": join_cells(" ", SPACES),
    "commas": join_cells(","),
    "commas and spaces": join_cells(", "),
    "semicolons": join_cells(";"),
    "tabs": join_cells("\t"),
    "trailing commas": join_cells(",", after=","),
    "quoted": join_cells('","', before='"', after='"'),
    "one spreadsheet column": join_cells("", before='"', after='",,'),
    "empty cells": join_cells(",", SPACES).replace(" ", ""),
    "a sheet with margins": "Maze,,,,,,,\n,,,,,,,\n"
    + join_cells(",", SPACES, ",").replace(" ", ""),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_format_parses_to_the_same_maze(spelling, tmp_path):
    (tmp_path / "maze.txt").write_bytes(SPELLINGS[spelling].encode())
    assert str(load_maze(tmp_path / "maze.txt")) == CLEAN


@pytest.mark.parametrize("text", ["S...\n.#.#\n.#G.", "S   \n # #\n #G ", "S,,,\n,#,,#\n,#,G,"])
@pytest.mark.parametrize("neighbours", [4, 8])
def test_the_outer_wall_is_optional(text, neighbours):
    walls = "######\n#S...#\n#.#.##\n#.#G.#\n######"
    ours, walled = Maze(text, neighbours).task(), Maze(walls, neighbours).task()
    for field in ("next_state", "percept", "starts", "goal"):
        assert getattr(ours, field).tolist() == getattr(walled, field).tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#####\n#SxG#\n#####", "line 2, column 3: unknown symbol 'x'"),
        ("##x##\n#S.G#\n#####", "line 1, column 3: unknown symbol 'x'"),
        ("xxxxx\n#S.G#\n#####", "line 1, column 1: unknown symbol 'x'"),
        ("Title\n\n  #####\n  #S?G#", "line 4, column 5: unknown symbol '?'"),
        ("#,#,#\nS,..,G", "line 2, column 3: unknown symbol '..'"),
        ("#####\n#S.G\n#####", "line 2, column 5: ragged"),
        ("#####\n#S.G##\n#####", "line 2, column 6: ragged"),
        ("#####\n #S.G#\n#####", "line 2, column 6: ragged"),
        ("#,#,#\nS,G\n#,#,#", "line 2, column 4: ragged"),
        ("\n#####\n#S..#\n#####", "line 2, column 1: the maze that begins here has no goal"),
        ("#G#", "line 1, column 1: the maze that begins here has no start"),
        ("#####\n#S#G#\n#####", "line 2, column 2: this start cannot reach a goal"),
        ("G.#.", "line 1, column 4: this start cannot reach a goal"),
        ("S G", "line 1, column 2: this space may be floor"),
        ("  S# \n    G", "line 1, column 2: this blank may be floor"),
        ("S# \n   \n  G", "line 2, column 1: this blank may be floor"),
        ("S.KD\n.##.\n...G", "line 1, column 3: unknown symbol 'K'"),
        ("S.KD\n\n.##.\n...G", "line 1, column 3: unknown symbol 'K'"),
        ("Skey\n.##.\n...G", "line 1, column 2: unknown symbol 'k'"),
        ("keyd\n\n.##.\n\n...G", "line 1, column 1: unknown symbol 'k'"),
        ("壁道道壁\n.##.\n...G", "line 1, column 1: unknown symbol '壁'"),
        ("K,D,K,D\n.,#,#,.\n.,.,.,G", "line 1, column 1: unknown symbol 'K'"),
        ("Start,.,.\n.,#,.\n.,.,G", "line 1, column 1: unknown symbol 'Start'"),
        ("S..G\n.##.\nKDKD", "line 3, column 1: unknown symbol 'K'"),
        ("S..\n..G\n\nS..\n..G", "line 4, column 1: a second maze"),
        ("S..\n\n..G\n\n\nS..\n\n..G", "line 6, column 1: a second maze"),
        ("S=KD\n.##.\n...G", "line 1, column 2: unknown symbol '='"),
        ("S.G\n\nG.S", "line 3, column 1: a second maze"),
        ("S,.\n.,G\n,\n.,.\n.,G", "line 4, column 1: a second maze"),
        ("S#G\n# = floor", "line 2, column 1: to make # a floor, say --symbols floor=#"),
        ("", "line 1, column 1: there is no maze"),
    ],
)
def test_error_reports_line_and_column(text, message):
    with pytest.raises(ValueError) as error:
        Maze(text)
    assert str(error.value).startswith(message)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-8-sig", "cp1252"])
def test_a_file_from_notepad_or_excel(encoding, tmp_path):
    text = "Café maze\n" + join_cells("\t")
    (tmp_path / "maze.txt").write_text(text, encoding, newline="\r\n")
    assert str(load_maze(tmp_path / "maze.txt")) == CLEAN


@pytest.mark.parametrize(
    ("own", "symbols"),
    [
        ("1023", "wall=1 floor=0 start=2 goal=3"),
        ("hfSG", "WALL=H, floor=F"),
        (".#AB", "wall=. floor=# start=A goal=BC"),
        ("■□始終", "wall=■ floor=□ start=始 goal=終"),
        ("%-SG", "wall=% floor=-"),
    ],
)
@pytest.mark.parametrize("separator", ["", " ", ","])
def test_custom_symbols(own, symbols, separator):
    text = join_cells(separator).translate(str.maketrans("#.SG", own))
    assert str(Maze(f"5 7\n{text}", symbols=symbols)) == CLEAN
    assert str(Maze(f"My own drawing, no. 2\n{text}", symbols=symbols)) == CLEAN


def test_unknown_symbol_error_lists_the_symbols_and_the_option():
    with pytest.raises(ValueError, match="found are 'S' 'F' 'H' 'G'. .*--symbols"):
        Maze("Frozen lake\nSFFF\nFHFH\nFFFH\nHFFG")
    for bad in "wall", "door=D", "wall=X floor=X":
        with pytest.raises(ValueError, match="one meaning"):
            Maze("S.G", symbols=bad)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.text("#.SGKDkdo01*壁=:-~", min_size=4, max_size=4), st.booleans())
def test_a_row_is_never_dropped(row, on_top):
    assume(not re.search("[KD][kdo]{2}", row))  # a word with a capital is a title
    rows = [row, "S...", "...G"] if on_top else ["S...", "...G", row]
    with contextlib.suppress(ValueError):
        assert str(Maze("\n".join(rows))) == "\n".join(rows)


def test_size_limit_is_200_cells_a_side():
    assert len(Maze("G" + "." * 199).cells) == 200
    for text in ("G" + "." * 200, "G" + "\n." * 200, "G" + " " * 200 + "SS", "." * 2_000_000):
        with pytest.raises(ValueError, match="at most 200 x 200"):
            Maze(text)


def test_missing_or_binary_file_is_rejected(tmp_path):
    with pytest.raises(ValueError, match="named mazes are paper, cheese, Woods100"):
        load_maze(tmp_path / "absent.txt")
    with pytest.raises(ValueError, match="cannot read"):
        load_maze(tmp_path)
    (tmp_path / "bytes").write_bytes(b"S.\xff.G")
    with pytest.raises(ValueError, match="bytes: line 1, column 3"):
        load_maze(tmp_path / "bytes")


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.text('##..SGg  \n\n,;\t"x', max_size=25))
def test_any_text_round_trips_or_reports_a_position(text):
    try:
        maze = Maze(text)
    except ValueError as error:
        assert str(error).startswith("line ")
    else:
        assert str(Maze(str(maze))) == str(maze)


@pytest.mark.parametrize("title", ["My spiral", "my spiral", "Spiral 12", "Gardening", "spiral #1"])
def test_a_title_as_wide_as_the_maze(title):
    walled, unwalled = "#########\n#S.....G#\n#########", "S.......G\n.#######."
    assert str(Maze(f"{title}\n{walled}")) == str(Maze(f"{walled}\n{title}")) == walled
    if "#" not in title:
        assert str(Maze(f"{title}\n{unwalled}")) == unwalled


def test_a_line_that_may_be_a_title_or_a_row_is_named_as_the_cause():
    with pytest.raises(ValueError, match="line 2, .* If this line is a title, put a blank line"):
        Maze("\nloops\nS...G")
    assert str(Maze("loops\n\nS...G")) == "S...G"
