import math

import numpy as np
import pytest
import scipy.stats

from mrl.studies.stats import difference, interquartile_mean, interval, probability_better, ratio

A, B = np.random.default_rng(0).normal(3, 2, 12), np.random.default_rng(1).normal(1, 5, 7)


def test_intervals_agree_with_scipys_t_tests():
    one = scipy.stats.ttest_1samp(A, 0).confidence_interval(0.9)
    welch = scipy.stats.ttest_ind(A, B, equal_var=False).confidence_interval()
    paired = scipy.stats.ttest_rel(A[:7], B).confidence_interval()
    assert interval(A, 0.9) == pytest.approx((A.mean(), *one))
    assert difference(A, B) == pytest.approx((A.mean() - B.mean(), *welch))
    assert difference(A[:7], B, paired=True)[1:] == pytest.approx(paired)


def test_a_curve_gets_an_interval_at_each_point():
    curve = interval(np.stack([A, 2 * A], axis=1))
    assert np.transpose(curve)[1] == pytest.approx(interval(2 * A))


@pytest.mark.filterwarnings("error")
def test_one_seed_has_no_interval_and_equal_seeds_have_a_point():
    assert interval([4]).mean == 4 and math.isnan(interval([4]).low)
    assert math.isnan(difference([4], [1, 2]).high)
    assert difference([5, 5], [2, 2]) == (3, 3, 3)


def test_probability_better_counts_pairs():
    assert probability_better(A, B) == pytest.approx((A[:, None] > B).mean())


def test_no_seeds_are_refused():
    with pytest.raises(ValueError, match="at least one seed"):
        interval([])


@pytest.mark.parametrize("seed_count", [2, 3, 4, 5, 8, 24])
@pytest.mark.parametrize(
    "estimate, true_value",
    [
        (lambda a, b: interquartile_mean(a), 30),
        (interquartile_mean, 20),
        (ratio, 3),
    ],
)
def test_intervals_cover_the_true_value_95_percent_of_the_time(seed_count, estimate, true_value):
    rng = np.random.default_rng(12345)
    samples = rng.normal([[30], [10]], [[6], [2]], (2000, 2, seed_count))
    _, low, high = np.transpose([estimate(a, b) for a, b in samples])
    assert 0.925 < np.mean((low <= true_value) & (true_value <= high)) < 0.985


@pytest.mark.filterwarnings("error")
def test_one_seed_gives_nan_ends_to_every_estimate():
    np.testing.assert_equal(tuple(ratio([1], [2])), (0.5, np.nan, np.nan))
    np.testing.assert_equal(tuple(interquartile_mean([1])), (1, np.nan, np.nan))
    np.testing.assert_equal(tuple(interquartile_mean([1], less=[2, 4])), (-2, np.nan, np.nan))


def test_the_interquartile_mean_ignores_outliers():
    assert interquartile_mean(A).mean == pytest.approx(scipy.stats.trim_mean(A, 0.25))
    outliers = np.where(A.min() == A, -1e6, A)
    assert interquartile_mean(outliers) == pytest.approx(interquartile_mean(A))


def test_a_ratio_to_a_constant_is_a_t_interval_and_to_noise_is_unbounded():
    assert ratio(A, [2, 2, 2]) == pytest.approx(interval(A / 2))
    assert ratio(A, [-1, 1, 2])[1:] == (-math.inf, math.inf)
