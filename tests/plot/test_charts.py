import pytest
from scipy.stats import binom

from hgtref import plot
from hgtref.errors import InputError


@pytest.mark.parametrize(("successes", "trials"), [(0, 1), (1, 1), (0, 20), (7, 20), (199, 200)])
@pytest.mark.parametrize("confidence", [0.5, 0.95])
def test_exact_interval_has_nominal_binomial_tails(successes, trials, confidence):
    low, high = plot.exact_interval(successes, trials, confidence)
    tail = pytest.approx((1 - confidence) / 2)
    assert low == 0 if successes == 0 else binom.sf(successes - 1, trials, low) == tail
    assert high == 1 if successes == trials else binom.cdf(successes, trials, high) == tail


def test_exact_interval_accepts_counts_stored_as_floats():
    low, high = plot.exact_interval([0.0, 20.0], 20.0)
    assert (low[1], high[0]) == pytest.approx((0.025 ** (1 / 20), 1 - 0.025 ** (1 / 20)))


@pytest.mark.parametrize("arguments", [(-1, 5), (6, 5), (0, 0), (float("nan"), 5), (1, 5, 1)])
def test_exact_interval_rejects_invalid_arguments(arguments):
    with pytest.raises(InputError):
        plot.exact_interval(*arguments)


def test_plot_shares_draws_each_proportion_with_its_interval():
    picture = plot.Picture()
    axes = picture.add_chart(0, "Title", "Rate", "Share")
    plot.plot_shares(axes, [1, 2], [20, 5], 20, "A method")
    picture.add_legends()
    assert axes.lines[0].get_xydata().tolist() == [[1, 1], [2, 0.25]]
    assert axes.lines[0].get_marker() == "o"
    _, bar = axes.collections[0].get_segments()
    assert bar[:, 1] == pytest.approx([0.0866, 0.4910], abs=1e-4)
    assert "A method" in picture.html()
    assert "#000000" not in picture.html()
