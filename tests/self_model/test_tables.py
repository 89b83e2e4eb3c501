"""A person's table of messages, however it was saved."""

import numpy as np
import pytest

from mrl.self_model import (
    ControlSettings,
    Episode,
    ForecastSettings,
    PredictSettings,
    experience,
    fit_forecast,
    fly,
    load,
    read_messages,
    scripted,
    train,
)
from mrl.self_model.lander import MEANINGS, OBSERVATIONS

EPISODES = [
    Episode(np.arange(7.0)[:, None], np.zeros(6, int), np.zeros(6), seed) for seed in range(3)
]
CLEAN = "episode,from,to,go left,slow\n0,1,2,x,\n0,2,3,,x\n2,0,0,x,x\n"
FIRST = [[0, 0], [1, 0], [1, 1], [0, 1], [0, 0], [0, 0]]


def read_table(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "notes.csv").write_bytes(text.encode(encoding))
    return read_messages(tmp_path / "notes.csv", EPISODES, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (f"```csv\n{CLEAN}```\n", "utf-8"),
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\nMy notes;;;;\n;;;;\n" + CLEAN.replace(",", ";") + ";;;;\n", "utf-8"),
        (CLEAN.replace(",", " , ").replace("x", "TRUE").replace("episode", "Episode"), "utf-8"),
        (CLEAN.replace("x", "１").replace("\n0,2", "\n,2.0").replace("\n", "\r"), "utf-8"),
        ("episode,from,to,message\n0,1,2,go left\n0,2,3,slow\n2,0,0,Go  left, SLOW\n", "utf-8"),
        ("frame,episode,go left,slow\n1,0,1,0\n2,0,1,1\n3,0,0,1\n4,0,0,0\n0,2,1,1\n", "utf-8"),
    ],
)
def test_each_form_gives_the_same_messages(tmp_path, text, encoding):
    annotations = read_table(tmp_path, text, encoding)
    assert annotations.words == ("go left", "slow")
    assert experience.messages(EPISODES[:1], annotations, 0).tolist() == FIRST
    assert experience.messages(EPISODES[2:], annotations, 0)[0].all()
    assert [episode.identity in annotations.messages for episode in EPISODES] == [True, False, True]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("a,b\n1,2\n", "no header"),
        (CLEAN + "3,0,0,x,\n", "line 5: episode must be an integer from 0 to 2"),
        (CLEAN + "1,4,3,x,\n", "line 5: to must be an integer from 4 to 6"),
        (CLEAN + "1,1.000,3,x,\n", "from 0 to 6, got '1.000'"),
        (CLEAN + "1,1.5,3,x,\n", "line 5: from"),
        (CLEAN + "1,1,3,perhaps,\n", "line 5: 'perhaps' under 'go left' must be x"),
        (CLEAN + "1,1,3,,,x\n", "line 5: a cell is in a column with no heading"),
        (CLEAN.replace("slow", "Go left"), "two columns"),
        ("episode,from,slow\n", "no row"),
    ],
)
def test_errors_name_the_line(tmp_path, text, error):
    with pytest.raises(ValueError, match=error):
        read_table(tmp_path, text)


def test_stated_words_pick_columns_and_catch_misspellings(tmp_path):
    assert (
        experience.messages(EPISODES[:1], read_table(tmp_path, CLEAN, words=["Slow"]), 0).sum() == 2
    )
    with pytest.raises(ValueError, match="line 2: 'slwo' is not in words"):
        read_table(tmp_path, "episode,from,message\n0,0,slwo\n", words=["slow"])


@pytest.mark.parametrize("word_cell", [("message", "brake"), ("brake", "x")])
@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("from", "until"),
        ("frame", "stop"),
        ("start frame", "end frame"),
        ("first_frame", "last_frame"),
        ("FrameFrom", "FrameTo"),
        ("Start (frame)", "Up to"),
        ("begin", "finish"),
        ("frame", "duration"),
    ],
)
def test_an_end_column_limits_the_row(tmp_path, start, end, word_cell):
    annotations = read_table(
        tmp_path, f"episode,{start},{end},{word_cell[0]}\n0,1,3,{word_cell[1]}\n"
    )
    assert annotations.words == ("brake",)
    assert experience.messages(EPISODES[:1], annotations, 0)[:, 0].tolist() == [0, 1, 1, 1, 0, 0]


@pytest.mark.parametrize(
    ("word", "words"), [("stop", None), ("start", None), ("end", ["go", "end"])]
)
def test_a_word_may_be_spelt_like_an_end_column(tmp_path, word, words):
    annotations = read_table(tmp_path, f"episode,frame,go,{word}\n0,0,1,0\n0,1,0,1\n", words=words)
    assert annotations.words == ("go", word)
    assert experience.messages(EPISODES[:1], annotations, 0).sum(axis=0).tolist() == [1, 5]


@pytest.mark.parametrize("words", [None, ["brake"]])
def test_an_unknown_column_of_end_frames_is_an_error(tmp_path, words):
    for text in "episode,from,bis,message\n0,1,3,brake", "episode,from,bis,brake\n0,1,3,x":
        with pytest.raises(ValueError, match="'bis'"):
            read_table(tmp_path, text, words=words)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("episode,from,to,comment,message\n0,1,3,late,brake", "comment"),
        ("episode,from,to,score,brake\n0,1,3,5,x", "score"),
        ("episode,from,ms,brake\n0,3,9000,x", "ms"),
        (",episode,from,to,brake\n7,0,1,3,x", "no heading"),
    ],
)
def test_an_unused_column_is_named(tmp_path, text, column):
    with pytest.warns(UserWarning, match=column):
        assert (
            experience.messages(EPISODES[:1], read_table(tmp_path, text, words=["brake"]), 0).sum()
            == 3
        )


@pytest.mark.parametrize("words", [None, ["brake"]])
def test_punctuation_does_not_make_a_new_word(tmp_path, words):
    text = "episode,from,message\n0,0,brake.\n0,2,Brake!\n0,4,“brake”\n"
    annotations = read_table(tmp_path, text, words=words)
    assert (
        annotations.words == ("brake",) and experience.messages(EPISODES[:1], annotations, 0).all()
    )


def test_given_words_keep_their_spelling_and_stay_distinct(tmp_path):
    text = "episode,from,message\n0,0,止まれ！\n0,2,止まれ\n"
    annotations = read_table(tmp_path, text, words=["止まれ！", "止まれ"])
    assert annotations.words == ("止まれ！", "止まれ")
    assert experience.messages(EPISODES[:1], annotations, 0).sum(axis=0).tolist() == [2, 4]


@pytest.mark.parametrize("words", [None, ["go\nleft", "slow"]])
def test_a_line_break_in_a_heading_is_a_space(tmp_path, words):
    annotations = read_table(tmp_path, CLEAN.replace("go left", '"go\nleft"'), words=words)
    assert (
        annotations.words == ("go left", "slow")
        and experience.messages(EPISODES[:1], annotations, 0).tolist() == FIRST
    )


def test_annotations_cannot_teach_a_student(tmp_path):
    with pytest.raises(ValueError, match="teacher"):
        train([0], read_table(tmp_path, CLEAN), ControlSettings("CartPole-v1", 100))


def test_a_self_model_learns_the_words_from_the_episodes_that_have_rows(tmp_path):
    episodes, lines = (
        fly(load().agent, 30, seed=5),
        [",".join(["episode", "frame", *scripted.words])],
    )
    for index, episode in enumerate(episodes[:20]):
        messages = experience.messages([episode], scripted, 0).astype(int).tolist()
        lines += [",".join(map(str, [index, frame, *bits])) for frame, bits in enumerate(messages)]
    (tmp_path / "notes.csv").write_text("\n".join(lines))
    annotations = read_messages(tmp_path / "notes.csv", episodes, kind="correcting")
    model = fit_forecast(
        episodes, annotations, ForecastSettings(predict=PredictSettings(gradient_steps=1))
    )
    assert model.meanings.describe(OBSERVATIONS) == MEANINGS.describe(OBSERVATIONS)
    with pytest.raises(ValueError, match="no row"):
        experience.messages(episodes, annotations, 0)
