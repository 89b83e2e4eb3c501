"""Intervals and comparisons across seeds."""

from mrl.runner.stats import (
    Interval,
    difference,
    interquartile_mean,
    interval,
    probability_better,
    ratio,
)

__all__ = [
    "Interval",
    "difference",
    "interquartile_mean",
    "interval",
    "probability_better",
    "ratio",
]
