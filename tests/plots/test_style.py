import io
import subprocess
import sys

import matplotlib
import matplotlib.style
import pytest
from PIL import Image

from mrl.plots import draw_level, get_colour, make_figure, use_style


@pytest.mark.parametrize(
    "arms",
    [
        "profit-sharing macro-rules td-macro-rules sarsa-lambda window suffix-memory"
        " macro-options recurrent",
        "paper forecast ceiling teacher persistence other-agent intent",
        "none placebo scripted advice ceiling paper-1 forecast-1 intent-1 watching liar listener",
    ],
)
def test_the_arms_of_a_study_differ_in_get_colour(arms):
    assert len({get_colour(arm) for arm in arms.split()}) == len(arms.split())


def plot_text_everywhere(text):
    fig, (left, right) = make_figure("", 1, 2, size=(9, 4))
    fig.suptitle(text)
    fig.supxlabel(text, wrap=True)
    left.plot([1, 1000], label=text)
    left.set(title=text, xlabel=text, yscale="log")
    left.set_xticks([0, 0.5, 1], [text] * 3, rotation=90)
    left.legend(title=text)
    left.twinx().text(0, 0, text, weight="bold")
    draw_level(left, 5, text)
    right.barh([text, f"{text} 2", f"{text} 3"], [1, 2, 3])
    right.xaxis.set_ticks([1, 2, 3], [text] * 3, rotation=90)
    right.annotate(text, (0, 0))
    fig.colorbar(right.scatter([1], [1], c=[1])).set_label(text)
    fig.legend()
    return fig


def save_figure(fig, file_format="png", **options):
    file = io.BytesIO()
    fig.savefig(file, format=file_format, **options)
    return file.getvalue()


@pytest.mark.filterwarnings("error:Glyph")  # a missing glyph is a warning
@pytest.mark.parametrize("file_format", ["png", "svg", "pdf"])
@pytest.mark.parametrize("text", [r"$\no{$", "左へ迷路"])
def test_dollars_and_japanese_are_drawn_wherever_text_goes(text, file_format, caplog):
    with caplog.at_level("WARNING"):
        assert save_figure(plot_text_everywhere(text), file_format, bbox_inches="tight")
    assert not caplog.records


def test_mathtext_applies_only_to_log_ticks_and_on_request():
    fig, ax = make_figure()
    ax.semilogy([1, 1e9])
    plain = ax.text(0, 1, "$x$")
    with use_style():
        maths = ax.text(0, 1, "$x$", parse_math=True)
    save_figure(fig)
    assert plain.get_window_extent().width > 2 * maths.get_window_extent().width
    assert max(label.get_window_extent().width for label in ax.get_yticklabels()) < 50


def test_the_users_rcparams_and_the_style_are_independent():
    plot = use_style()(plot_text_everywhere)
    expected = save_figure(plot("a"))
    assert Image.open(io.BytesIO(expected)).size == (1350, 600)
    with matplotlib.style.context(["ggplot", "dark_background", {"font.size": 30}]):
        user_settings = matplotlib.rcParams.copy()
        fig = plot("a")
        assert save_figure(fig) == expected
        assert matplotlib.rcParams.copy() == user_settings
    line = fig.axes[0].lines[0]
    assert (line.get_color(), line.get_linewidth()) == (get_colour("macro-rules"), 2)


def test_importing_changes_no_setting():
    script = """
import matplotlib
before = matplotlib.rcParams.copy()
import mrl.plots.curves
assert matplotlib.rcParams.copy() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)
