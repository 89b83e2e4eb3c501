"""Rewrite the generated passages of the README, the introduction and the findings page."""

import re
from functools import cache
from pathlib import Path

import numpy as np

from mrl import studies
from mrl.studies.stats import Interval
from tools import clean
from tools.findings import part1, part2
from tools.findings.finding import UNCLEAR, Finding, Row, paired_difference

SECTIONS = {"Macro-rules": part1.FINDINGS, "Self-models": part2.FINDINGS}
GENERATED = re.compile(
    r"(?s)(?<=<!-- `make findings` writes from here -->\n).*(?=\n<!-- to here -->)"
)
load_results = cache(studies.stored)


def compute_rows(finding: Finding) -> dict[str, Row]:
    with np.errstate(invalid="ignore"):  # an infinite value has a mean, but no interval
        return finding.compute_rows(load_results(finding.study))


def format_interval(estimate: Interval, format_spec: str) -> str:
    """Format the mean alone if its interval is undefined or has no width."""
    if np.isinf(estimate.mean):
        return "never"
    return format(estimate if estimate.low < estimate.high else estimate.mean, format_spec)


def format_comparison(finding: Finding, row: Row) -> str:
    if row.comparison is None:
        return "baseline"
    verdict = row.verdict if row.verdict == UNCLEAR else f"**{row.verdict}**"
    format_spec = ".2f" if finding.null_value else f"+{finding.format_spec}"
    return f"{verdict}: {format_interval(row.comparison, format_spec)}"


def format_finding(finding: Finding) -> str:
    notebook = clean.list_notebooks(clean.CHAPTERS)[finding.chapter - 1].as_posix()
    header = ["Arm", "Mean", "Ratio" if finding.null_value else "Difference"]
    table = [header, ["---"] * len(header)]
    for label, row in compute_rows(finding).items():
        mean = format_interval(row.estimate, finding.format_spec)
        table.append([f"`{label}`", mean, format_comparison(finding, row)])
    column_count = 3 if finding.baseline else 2
    return (
        f"### {finding.question}\n\n{finding.measure} "
        f"([Chapter {finding.chapter}](../{notebook}); study `{finding.study}`, "
        f"{len(load_results(finding.study).seeds)} seeds.)\n\n"
        + "\n".join(f"| {' | '.join(cells[:column_count])} |" for cells in table)
    )


def format_searches() -> str:
    """Tabulate each hyperparameter search: does its best trial beat the settings in use?"""
    lines = ["| Search | Validation loss of the best trial, minus that of the settings in use |"]
    lines.append("| --- | --- |")
    for name in studies.costs():
        for arm, arrays in load_results(name).arms.items():
            if "challenger_loss" in arrays:
                change = paired_difference(
                    arrays["challenger_loss"][0], arrays["incumbent_loss"][0]
                )
                verdict = "**better**" if change.high < 0 else "**worse**" if change.low > 0 else ""
                lines.append(f"| `{name}`: `{arm}` | {verdict or UNCLEAR}: {change:+,.2f} |")
    return "\n".join(lines)


def render_pages() -> dict[Path, str]:
    """The full text that each page with a generated passage should have."""
    rows = {key: compute_rows(f) for part in SECTIONS.values() for key, f in part.items()}
    headlines = Path(__file__).with_name("headlines.md").read_text("utf-8").format_map(rows)
    blocks = []
    for title, findings in SECTIONS.items():
        blocks += [f"## {title}", *map(format_finding, findings.values())]
    page = "\n\n".join([*blocks, "## Hyperparameter searches", format_searches()])
    passages = {"README.md": headlines, "book/intro.md": headlines, "book/findings.md": page}
    pages = {}
    for name, passage in passages.items():
        before, after = GENERATED.split(Path(name).read_text("utf-8"))
        pages[Path(name)] = f"{before}\n{passage.strip()}\n{after}"
    return pages


if __name__ == "__main__":
    for path, text in render_pages().items():
        path.write_text(text, "utf-8")
