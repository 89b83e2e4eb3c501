"""Suffix memory's instances, and the Kolmogorov-Smirnov test that decides its splits."""

from typing import Any

import numpy as np

from mrl.hidden_state.engine.containers import Table
from mrl.hidden_state.engine.structs import Floats, IntGrid, Ints, Mask

PERCEPT, ACTION = range(2)


class Instances(Table):
    """A row for each percept, with the step that led to it and its leaf in the suffix tree."""

    symbols: IntGrid  # the percept and the preceding action, which is NONE at an episode's start
    time: Ints  # in the episode
    reward: Floats
    terminated: Mask
    leaf: Ints
    depth: Ints  # of that leaf
    split_depth: Ints  # the depth to which that leaf is to be split, or 0

    def __init__(self) -> None:
        super().__init__(width=2)

    def get_symbol(self, t: Any, depth: Any) -> Any:
        """Return the symbol `depth` levels before `t`: actions and percepts in turn, then NONE."""
        depth = np.minimum(depth, 2 * self.time[t] + 1)
        return self.symbols[t - depth // 2, depth & 1]


def mark_splits(
    instances: Instances, returns: Floats, action_count: int, fringe_depth: int, alpha: float
) -> None:
    """Set `split_depth` where a suffix up to `fringe_depth` longer separates the integer `returns`.

    A population is the instances of one leaf and one action. Each level divides it into smaller
    groups, and the shallowest level with a group that differs from the rest is chosen.
    """
    critical_value = np.sqrt(np.log(2 / alpha) / 2)
    t = np.flatnonzero(instances.time[1 : instances.size] > 0)  # those that have a next step
    population = instances.leaf[t] * action_count + instances.symbols[t + 1, ACTION]
    order = np.lexsort((_downcast(returns[t + 1]), _downcast(population)))
    t, group = t[order], _label_runs(population[order])
    population_cdf = np.repeat(*_compute_cdf(group, returns[t + 1]), axis=1)
    population_size = np.bincount(group)[group]
    is_testable = population_cdf[1] - population_cdf[0] < 1  # the returns are not all equal
    for level in range(1, fringe_depth + 1):
        if not is_testable.any():
            break
        symbol = instances.get_symbol(t, instances.depth[t] + level) + 1
        subgroup = group * (symbol.max() + 1) + symbol
        order = np.flatnonzero(is_testable)
        order = order[np.argsort(_downcast(subgroup[order]), kind="stable")]
        t, group = t[order], _label_runs(subgroup[order])
        population_cdf, population_size = population_cdf.take(order, 1), population_size[order]
        scores = compute_ks_scores(group, returns[t + 1], population_cdf, population_size)
        group_size = np.bincount(group)
        first_members = t[_compute_starts(group_size)]
        significant = first_members[scores > critical_value]
        instances.split_depth[significant] = instances.depth[significant] + level
        is_split = np.isin(instances.leaf[first_members], instances.leaf[significant], kind="table")
        is_testable = (~is_split & (group_size > critical_value**2))[group]  # smaller cannot pass


def compute_ks_scores(
    group: Ints, values: Floats, population_cdf: Floats, population_size: Ints
) -> Floats:
    """Return the two-sample statistic of each group against the rest of its population.

    It is the largest distance between their CDFs, times sqrt(mn / (m + n)) for sizes m and n.
    Under the null hypothesis it exceeds c with probability 2 exp(-2c²).
    """
    group_size, (cdf, tie_counts) = np.bincount(group), _compute_cdf(group, values)
    distinct, distance = _compute_starts(tie_counts), np.zeros(len(group_size))
    np.maximum.at(distance, group[distinct], np.abs(cdf - population_cdf[:, distinct]).max(axis=0))
    # The distance to the rest is the distance to the population, times total / (total - m).
    total = population_size[_compute_starts(group_size)]
    return distance * np.sqrt(group_size * total / np.maximum(total - group_size, 1))


def _compute_cdf(group: Ints, values: Floats) -> tuple[Floats, Ints]:
    """For each distinct value v of each sorted group, return [P(X < v), P(X ≤ v)] and its count."""
    tie_counts, sizes = np.bincount(_label_runs(group, values)), np.bincount(group)
    value_group = group[_compute_starts(tie_counts)]
    rank = _compute_starts(tie_counts) - _compute_starts(sizes)[value_group]
    return np.array([rank, rank + tie_counts]) / sizes[value_group], tie_counts


def _downcast(integers: Any) -> Any:
    """Convert to the smallest dtype that keeps the order, which NumPy sorts far faster."""
    return (integers - integers.min()).astype(np.min_scalar_type(int(np.ptp(integers))))


def _compute_starts(run_lengths: Ints) -> Ints:
    return np.cumsum(run_lengths) - run_lengths


def _label_runs(*columns: Any) -> Ints:
    """Number from 0 the runs of rows over which the sorted `columns` are constant."""
    is_new_run = np.zeros(len(columns[0]), bool)
    for column in columns:
        is_new_run[1:] |= column[1:] != column[:-1]
    return np.cumsum(is_new_run)
