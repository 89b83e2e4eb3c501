"""The reader of `.POMDP` files."""

import random
import tracemalloc

import numpy as np
import pytest

from mrl.hidden_state import TIGER, load_pomdp, read_pomdp
from mrl.hidden_state.tasks import pomdp_file

PREAMBLE = "states: a b c\nactions: L R\nobservations: x y\n"
BODY = "T: * identity\nO: * uniform\n"


def get_tables(pomdp):
    row_index, rows = pomdp.reward
    return {
        "T": pomdp.transition,
        "O": pomdp.observation,
        "R": rows[row_index],
        "start": pomdp.start,
    }


def make_random_file(rng):
    """Statements of every form, and the tables that plain assignment makes of them."""
    sizes = {"T": (2, 3, 3), "O": (2, 3, 2), "R": (2, 3, 3, 2)}
    names = {"T": ("LR", "abc", "abc"), "O": ("LR", "abc", "xy"), "R": ("LR", "abc", "abc", "xy")}
    expected = {
        "T": np.array([np.eye(3)] * 2),
        "O": np.full(sizes["O"], 0.5),
        "R": np.zeros(sizes["R"]),
    }
    expected["start"], lines = np.full(3, 1 / 3), [PREAMBLE, BODY]
    for word in rng.choice(list("TORR"), 12):
        size = sizes[word]
        field_count = rng.integers(len(size) - 2, len(size) + 1)
        position = [rng.integers(-1, n) for n in size[:field_count]]
        fields = [
            "*" if i < 0 else rng.choice([str(i), n[i]])
            for i, n in zip(position, names[word], strict=False)
        ]
        index = tuple(slice(None) if i < 0 else i for i in position)
        values = np.array(rng.integers(-9, 9, size[field_count:]) / 2)
        if word != "R" and field_count == 3:  # a row, entry by entry
            expected[word][index[:2]] = row = rng.dirichlet(np.ones(size[2]))
            lines += [f"{word}:{fields[0]}:{fields[1]}:{i} {p}" for i, p in enumerate(row)]
            continue
        if word != "R":
            values = rng.dirichlet(np.ones(size[2]), size[field_count:2])
        expected[word][index] = values
        words = [word, *(part for f in fields for part in (":", f)), *map(str, values.ravel())]
        lines.append("".join(w + rng.choice([" ", "\t", "\n", " # T: no\n"]) for w in words))
    return "\n".join(lines), expected


@pytest.mark.parametrize("seed", range(40))
def test_later_statements_overwrite_earlier_ones_entry_by_entry(seed):
    text, expected = make_random_file(np.random.default_rng(seed))
    pomdp = read_pomdp(text)
    for name, table in get_tables(pomdp).items():
        np.testing.assert_allclose(table, expected[name], err_msg=name)
    mean = np.einsum("ast,ato,asto->as", expected["T"], expected["O"], expected["R"])
    np.testing.assert_allclose(pomdp.expected_reward, mean, atol=1e-12)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("", [1, 1, 1]),
        ("start: uniform", [1, 1, 1]),
        ("start: b", [0, 1, 0]),
        ("start: 2", [0, 0, 1]),
        ("start: a c", [1, 0, 1]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start: .333 .333 .333", [1, 1, 1]),
        ("start include: 0 b", [1, 1, 0]),
        ("start  exclude : a", [0, 1, 1]),
    ],
)
def test_every_form_of_the_start(line, start):
    pomdp = read_pomdp(f"{PREAMBLE}{line}\n{BODY}T: R : c reset")
    assert pomdp.start == pytest.approx(np.array(start) / sum(start))
    assert pomdp.transition[1, 2] == pytest.approx(pomdp.start)


def test_costs_are_negative_rewards_and_no_discount_is_one():
    pomdp = read_pomdp(f"values: cost {PREAMBLE}{BODY}R: R : * : * : * 2")
    assert (pomdp.discount, pomdp.expected_reward[:, 0].tolist()) == (1, [0, -2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: 'states:' must be given"),
        ("My model\n" + PREAMBLE, "line 1: 'My' is not a statement"),
        ("discount: 1.5\n" + PREAMBLE, "line 1: the discount"),
        ("discount: 0,9\n" + PREAMBLE, "line 1: .*0.5 for 0,5"),
        ("values: money\n" + PREAMBLE, "line 1: values are reward or cost"),
        ("states: a a actions: 1 observations: 1", "two of the states"),
        ("states: 1 2 actions: 1 observations: 1", "a count of states, or names"),
        ("states: 0 actions: 1 observations: 1", "1 to 10,000 states"),
        ("states: 99999999999 actions: 1 observations: 1", "1 to 10,000 states"),
        ("states: 9000 actions: 9 observations: 1", "line 1: .*more than 30,000,000"),
        (PREAMBLE + "start: 1 0", "line 4: .*takes 3 number"),
        (PREAMBLE + "start: .5 .4 0", "line 4: .*got 0.9"),
        (PREAMBLE + "start exclude: *", "line 4: no state"),
        (PREAMBLE + "T: * identity", "'O: L : a' is never given"),
        (PREAMBLE + BODY + "states: 2", "line 6: .*only once"),
        (PREAMBLE + BODY + "t: L identity", "line 6: 't:' is not a statement"),
        (PREAMBLE + BODY + "T: L : d reset", r"line 6: 'd' is none of the 3 states \(a, b, c\)"),
        (PREAMBLE + BODY + "T: 2 identity", "line 6: '2' is none of the 2 actions"),
        (PREAMBLE + BODY + "T: L\n1 0 0\n0 nan 0\n0 0 1", "line 8: .*got 'nan'"),
        (PREAMBLE + BODY + "T: L : a 1 0", "line 6: .*takes 3 number.s., got 2"),
        (PREAMBLE + BODY + "T: L : a : b 1", "line 6: the row 'T: L : a' sums to 2"),
        (PREAMBLE + BODY + "O: R : c 2 -1", "line 6: the row 'O: R : c' has a negative"),
        (PREAMBLE + BODY + "R: L 1", "line 6: R takes 2 to 4 fields"),
        (PREAMBLE + BODY + "R: * : * : * : * 1e999", "line 6: .*too large"),
    ],
)
def test_invalid_file_reports_line_and_cause(text, message):
    with pytest.raises(ValueError, match=message):
        read_pomdp(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encoding_and_line_ending_do_not_matter(tmp_path, encoding, ending):
    path = tmp_path / "tiger.POMDP"
    path.write_bytes(("# café" + TIGER).replace("\n", ending).encode(encoding))
    np.testing.assert_equal(get_tables(load_pomdp(path)), get_tables(load_pomdp("tiger")))


def test_corrupted_file_is_parsed_or_rejected_with_its_line():
    rng, parsed_count = random.Random(0), 0
    fragments = [
        *":*#\n-.0129e²٣\0\xa0",
        "T:",
        "R:",
        "O :",
        "start:",
        "uniform",
        "reset",
        "1e400",
        "",
    ]
    for _ in range(1500):
        text = TIGER
        for _ in range(rng.randint(1, 3)):
            position = rng.randrange(len(text))
            text = (
                text[:position]
                + rng.choice(fragments)
                + text[position + rng.choice([0, 1, 5, 30]) :]
            )
        try:
            pomdp = read_pomdp(text)
        except ValueError as error:
            assert str(error).startswith(("line ", "the row ")), text
        else:
            parsed_count += 1
            assert np.allclose(pomdp.transition.sum(2), 1) and np.isfinite(pomdp.reward.rows).all()
    assert 100 < parsed_count < 1400


def test_a_thousand_states_need_no_dense_table_of_rewards():
    lines = [f"R: 0 : {s} : {s} : {s % 30} {s}" for s in range(1000)]
    tracemalloc.start()
    pomdp = read_pomdp(f"states: 1000 actions: 4 observations: 30 {BODY}" + "\n".join(lines))
    assert pomdp.expected_reward[0] == pytest.approx(np.arange(1000) / 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120e6  # the dense table alone would take 960 MB


def test_excessive_writes_and_file_size_are_rejected(monkeypatch, tmp_path):
    monkeypatch.setattr(pomdp_file, "MAX_WRITES", 100)
    with pytest.raises(ValueError, match="too many entries"):
        read_pomdp(PREAMBLE + BODY * 10)
    with open(tmp_path / "long", "wb") as file:
        file.truncate(pomdp_file.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="at most 100,000,000 bytes"):
        load_pomdp(tmp_path / "long")


@pytest.mark.parametrize("cost", [" -1.5", " : -1.5", " - 1.5", "-1.5", ": -\n1.5", ":-1.5"])
@pytest.mark.parametrize(("values", "sign"), [("rewards", 1), ("costs", -1)])
def test_spellings_of_a_reward(cost, values, sign):
    pomdp = read_pomdp(f"values: {values}\n{PREAMBLE}{BODY}R: L : * : * : *{cost}")
    assert pomdp.expected_reward[:, 0].tolist() == [-1.5 * sign, 0]


@pytest.mark.parametrize("row", ["a : 0 T: L : a : b : 1", "0.0 1 0", "a 0 T: L : a : 1 : 1.0"])
def test_a_colon_may_precede_the_probabilities(row):
    pomdp = read_pomdp(f"{PREAMBLE}T: * : identity O: * : uniform T: L : a : {row}")
    assert pomdp.transition[0].tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 1]]
