"""The definition of a study: settings, seeds, and a function of the two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mrl._checks import PositiveInt, Validated, check_integer

Arrays = dict[str, np.ndarray]  # measure -> values, with the seeds along axis 0
Arms = dict[str, Arrays]

MAX_SEED_COUNT = 1_000_000


@dataclass(frozen=True)
class Study(Validated):
    """An experiment that `run` can distribute over workers, interrupt and resume.

    Attributes:
        parts: The settings of each independent piece of work, by name.
        run: `run(part, settings, seeds)` returns `{arm: {measure: array}}`, with one row for
            each seed, independent of the other seeds. A part usually has one arm, of its name.
        seeds: The default number of seeds, which start at `first_seed`.
        batch: The number of seeds in one call of `run`.
        headline: Reduces an arm's arrays to one number for each seed, described by `measure`.
        cost: The approximate run time of the whole study.
        artifact_name: `artifact_name(part, seed)` names a file, such as a trained agent, to keep
            in the output directory. `run` writes it to the directory in its fourth argument.
    """

    name: str
    parts: Mapping[str, Any]
    run: Callable[..., Arms]
    seeds: int
    batch: PositiveInt
    headline: Callable[[Arrays], Any]
    measure: str
    cost: str = ""
    first_seed: int = 0
    artifact_name: Callable[[str, int], str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.parts:
            raise ValueError("a study needs at least one part")
        self.seed_range()

    def seed_range(self, seeds: int | None = None, seed: int | None = None) -> range:
        """The `seeds` seeds that start at `seed`. Each defaults to the study's own."""
        count = self.seeds if seeds is None else seeds
        first = self.first_seed if seed is None else seed
        check_integer("seeds", count, maximum=MAX_SEED_COUNT)
        check_integer("seed", first, minimum=0, maximum=2**32 - count)
        return range(first, first + count)


def map_over_seeds(run_seed: Callable[..., Arms]) -> Callable[..., Arms]:
    """Make a study's `run` from `run_seed(part, settings, seed)`, by stacking the seeds' rows."""

    def run(part: str, settings: Any, seeds: list[int], *args: Any) -> Arms:
        rows = [run_seed(part, settings, seed, *args) for seed in seeds]
        return {
            arm: {measure: np.array([row[arm][measure] for row in rows]) for measure in measures}
            for arm, measures in rows[0].items()
        }

    return run
