"""A study's per-seed results, and their file format."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mrl import __version__
from mrl._checks import check_choice
from mrl._files import load_archive, save_archive, save_csv
from mrl.runner.stats import Interval, interval
from mrl.runner.study import Arms, Arrays

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Results:
    """What a study measured: `results[arm][measure]` is an array with a row for each seed.

    Every arm has the measure `"headline"`, one number a seed, which `measure` describes.
    `settings` describes each part of the study, and `versions` the libraries that ran it.
    Only a single batch has `artifacts`: the contents of the files that its seeds wrote, by name.
    """

    study: str
    measure: str
    seeds: list[int] = field(repr=False)
    arms: Arms = field(repr=False)
    settings: dict[str, Any] = field(default_factory=dict, repr=False)
    versions: dict[str, str] = field(default_factory=dict, repr=False)
    artifacts: dict[str, bytes] = field(default_factory=dict, repr=False)

    def __getitem__(self, arm: str) -> Arrays:
        if arm not in self.arms:
            check_choice("arm", arm, self.arms)
        return self.arms[arm]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arms)

    def get_part(self) -> str:
        """The name of the part, in the results of a single batch."""
        (part,) = self.settings
        return part

    def is_from_other_version(self) -> bool:
        """Whether another version of `mrl` computed some of the rows."""
        return self.versions.get("mrl") != __version__

    def summary(self) -> dict[str, Interval]:
        """Each arm's mean headline number, with its 95% interval across seeds."""
        return {arm: interval(arrays["headline"]) for arm, arrays in self.arms.items()}

    def table(self, *measures: str) -> "pd.DataFrame":
        """A tidy table of `measures` (all, if none is named), with a row for each number.

        `index` is the number's position within its seed's array, such as `"17"` or `"3 0"`.
        """
        import pandas as pd  # slow to import, and no study needs it to run

        all_measures = dict.fromkeys(name for arrays in self.arms.values() for name in arrays)
        for name in measures:
            check_choice("measure", name, all_measures)
        frames = []
        for arm, arrays in self.arms.items():
            for name in filter(arrays.__contains__, measures or all_measures):
                indices = [" ".join(map(str, i)) for i in np.ndindex(arrays[name].shape[1:])]
                rows = pd.MultiIndex.from_product(
                    [[arm], self.seeds, [name], indices], names=["arm", "seed", "measure", "index"]
                )
                frames.append(rows.to_frame(index=False).assign(value=arrays[name].ravel()))
        return pd.concat(frames, ignore_index=True)

    def to_csv(self, path: str | Path, *measures: str) -> None:
        """Write the tidy table as CSV. A name that would start a formula gets a leading `'`."""
        save_csv(path, self.table(*measures))

    def save(self, path: str | Path) -> None:
        """Write an `.npz` file atomically."""
        meta = {key: value for key, value in vars(self).items() if key not in ("arms", "artifacts")}
        members = {f"{arm}/{name}": rows for arm in self for name, rows in self[arm].items()}
        members |= {name: np.frombuffer(data, np.uint8) for name, data in self.artifacts.items()}
        save_archive(path, FORMAT, {"arrays": len(members), **meta}, members)


def load(path: str | Path) -> Results:
    """Open a results file, or the output directory of a finished study."""
    path = Path(path, "results.npz") if Path(path).is_dir() else Path(path)
    path.stat()  # a missing file is a FileNotFoundError
    return load_archive(path, "a results file", FORMAT, _from_archive)


def _from_archive(meta: dict[str, Any], members: Arrays) -> Results:
    del meta["format"]
    if len(members) != meta.pop("arrays"):  # a zip file's list of members has no checksum
        raise ValueError("an array is missing")
    artifacts = {key: members.pop(key).tobytes() for key in list(members) if "/" not in key}
    arms: Arms = {}
    for key, values in members.items():
        if len(values) != len(meta["seeds"]):
            raise ValueError(f"{key} does not have a row for each seed")
        arm, _, name = key.rpartition("/")
        arms.setdefault(arm, {})[name] = values
    return Results(arms=arms, artifacts=artifacts, **meta)
