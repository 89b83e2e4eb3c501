"""Intervals and comparisons across seeds."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mrl._checks import check_range


class Interval(NamedTuple):
    """An estimate and the ends of its confidence interval: numbers, or arrays for a curve.

    >>> f"{Interval(13.24, 12.91, 13.58):.1f}"
    '13.2 (12.9 to 13.6)'
    >>> f"{Interval(9.7, -0.04, 19.4):+.0f}"
    '+10 (-0.04 to +19)'
    """

    mean: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return "{} ({} to {})".format(*(_format_nonzero(number, spec) for number in self))


def interval(values: ArrayLike, level: float = 0.95) -> Interval:
    """The mean over the seeds (axis 0), with Student's t interval. One seed gives NaN ends.

    >>> f"{interval([1, 2, 3, 4, 5]):.2f}"
    '3.00 (1.04 to 4.96)'
    """
    return _make_interval(_estimate_mean(values), level)


def difference(a: ArrayLike, b: ArrayLike, level: float = 0.95, paired: bool = False) -> Interval:
    """The mean of `a` minus the mean of `b`, with Welch's interval.

    Pass `paired=True` when row i of both comes from the same agent or the same task.
    """
    if not paired:
        return _make_interval(_subtract(_estimate_mean(a), _estimate_mean(b)), level)
    if np.shape(a) != np.shape(b):
        raise ValueError(f"paired values must have one shape, got {np.shape(a)} and {np.shape(b)}")
    return interval(np.asarray(a, float) - np.asarray(b, float), level)


def probability_better(a: ArrayLike, b: ArrayLike) -> float:
    """The probability that a random seed of `a` scores higher than one of `b`; a tie is half."""
    from scipy.stats import mannwhitneyu  # slow to import

    return float(mannwhitneyu(a, b).statistic / (np.size(a) * np.size(b)))


def interquartile_mean(a: ArrayLike, less: ArrayLike | None = None) -> Interval:
    """The mean of the middle half of the seeds, which outliers cannot move, with a 95% interval.

    With `less`, the difference between two arms. The interval is Yuen's t for trimmed means.
    """
    estimate = _estimate_mean(a, trim=0.25)
    if less is not None:
        estimate = _subtract(estimate, _estimate_mean(less, trim=0.25))
    return _make_interval(estimate)


def ratio(a: ArrayLike, b: ArrayLike) -> Interval:
    """The mean of `a` over the mean of `b`, with Fieller's 95% interval.

    The interval is unbounded if the mean of `b` is not significantly different from 0.
    """
    x, y = _estimate_mean(a), _estimate_mean(b)
    r = float(x.mean / y.mean)
    t = _get_t_quantile(_subtract(x, y._replace(variance=r**2 * y.variance)).df, 0.95)
    g = t**2 * y.variance / y.mean**2
    if g >= 1:
        return Interval(r, -np.inf, np.inf)
    half_width = t * np.sqrt((1 - g) * x.variance + r**2 * y.variance) / abs(y.mean)
    return Interval(r, float((r - half_width) / (1 - g)), float((r + half_width) / (1 - g)))


class _Estimate(NamedTuple):
    mean: np.ndarray
    variance: np.ndarray  # the squared standard error
    df: ArrayLike  # degrees of freedom


def _estimate_mean(values: ArrayLike, trim: float = 0.0) -> _Estimate:
    """The mean without the fraction `trim` of each tail; its error is from winsorized values."""
    rows = np.asarray(values, dtype=float)
    if rows.ndim == 0 or len(rows) == 0:
        raise ValueError("an interval needs the values of at least one seed")
    kept = np.sort(rows, axis=0)[int(trim * len(rows)) : len(rows) - int(trim * len(rows))]
    winsorized, df = np.clip(rows, kept[0], kept[-1]), len(kept) - 1
    ddof = int(len(kept) < len(rows))  # without it, Yuen's interval is too narrow for few seeds
    variance = winsorized.var(axis=0, ddof=ddof) * len(rows) / (len(kept) * df or np.nan)
    return _Estimate(kept.mean(axis=0), variance, df)


def _subtract(a: _Estimate, b: _Estimate) -> _Estimate:
    """The difference of independent estimates, with Welch-Satterthwaite degrees of freedom."""
    variance = a.variance + b.variance
    with np.errstate(invalid="ignore", divide="ignore"):
        df = variance**2 / (a.variance**2 / a.df + b.variance**2 / b.df)
    return _Estimate(a.mean - b.mean, variance, np.nan_to_num(df, nan=1.0))


def _get_t_quantile(df: ArrayLike, level: float) -> np.ndarray:
    from scipy.special import stdtrit  # slow to import

    check_range("level", level, 0, 1, exclude_low=True)
    return stdtrit(df, (1 + level) / 2)


def _make_interval(estimate: _Estimate, level: float = 0.95) -> Interval:
    half_width = _get_t_quantile(estimate.df, level) * np.sqrt(estimate.variance)
    ends = estimate.mean, estimate.mean - half_width, estimate.mean + half_width
    return Interval(*(end if np.ndim(end) else float(end) for end in ends))  # type: ignore[arg-type]


def _format_nonzero(number: float, spec: str) -> str:
    """Format with up to 4 decimals if `spec` would round `number` to zero and hide its sign."""
    text, digits = format(number, spec), re.search(r"\.(\d)(?=[f%])", spec)
    if digits and number and int(digits[1]) < 4 and not re.search("[1-9n]", text):
        return _format_nonzero(number, spec.replace(digits[0], f".{int(digits[1]) + 1}"))
    return text
