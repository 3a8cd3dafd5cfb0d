import numpy as np
import pandas as pd
import pytest
from scipy import stats

import aggregation
from aggregation import InputError
from aggregation.inference import Paired
from aggregation.simulation import simulate


@pytest.mark.parametrize(("gained", "lost"), [(6, 0), (5, 0), (12, 5), (7, 7), (640, 560)])
def test_with_whole_points_it_is_mcnemars_exact_test(gained, lost):
    before = np.repeat([0, 1, 1], [gained, lost, 50])

    test = Paired.of(before, np.repeat([1, 0, 1], [gained, lost, 50]))

    assert test.p_value == pytest.approx(stats.binomtest(gained, gained + lost).pvalue, rel=0.01)
    assert test.is_real == (test.difference.low > 0)
    known = stats.binomtest(int(before.sum()), len(before)).proportion_ci(method="wilson")
    assert (test.before.low, test.before.high) == pytest.approx(known)


def test_half_points_are_counted_exactly():
    changes = np.array([1, 1, 0.5, 0.5, 0.5, 1 / 3, -0.5, 1])

    test = Paired.of(np.clip(-changes, 0, 1), np.clip(changes, 0, 1))

    assert test.p_value == pytest.approx(
        stats.permutation_test([changes], np.sum, permutation_type="samples").pvalue
    )


@pytest.mark.parametrize(("gain", "alarms"), [(0, (0.01, 0.07)), (0.12, (0.7, 1))])
def test_false_alarms_power_and_coverage(gain, alarms):
    rng = np.random.default_rng(0)
    outcomes = np.array([(1, 0), (0, 1), (0.5, 0), (0.5, 1), (1, 1)])
    chances = [0.08, 0.08 + gain, 0.05, 0.05, 0.74 - gain]

    found = [Paired.of(*rng.choice(outcomes, 200, p=chances).T) for _ in range(400)]

    assert alarms[0] <= np.mean([test.is_real for test in found]) <= alarms[1]
    assert np.mean([t.difference.low <= gain <= t.difference.high for t in found]) > 0.92
    assert np.mean([t.after.low <= 0.87 <= t.after.high for t in found]) > 0.92


def test_fitted_methods_and_series_are_compared_alike():
    crowd = simulate(sides=False, items=400, workers=15, votes_per_item=5, accuracy=(0.4, 0.95))
    majority, auto = (aggregation.create(name).fit(crowd.votes) for name in ("majority", "auto"))

    found = aggregation.compare_labels(majority, auto, crowd.truth)

    assert found == aggregation.compare_labels(majority.labels_, auto.labels_, crowd.truth)
    assert found.accuracy.after == aggregation.accuracy(auto, crowd.truth)
    assert found.accuracy.after.value == pytest.approx(auto.labels_.eq(crowd.truth).mean())
    assert found.verdict("Majority", "Auto").startswith("“Auto” has the higher accuracy. On 400")
    assert aggregation.compare_labels(majority, auto).accuracy is None


def test_a_tie_earns_a_guess_among_the_tied_labels():
    votes = pd.DataFrame({"task": [1, 1, 2, 2], "worker": list("uvuv"), "label": list("ABBC")})

    model = aggregation.create("majority").fit(votes)

    assert aggregation.accuracy(model, {1: "A", 2: "A"}).value == 0.25


@pytest.mark.parametrize(
    ("after", "gold", "cause"),
    [
        (pd.Series({3: "A"}), None, "no task with labels"),
        (pd.Series({1: "A"}), {7: "A"}, "No task of the gold"),
        (pd.Series({1: "A"}), {1: "yes"}, "No gold label, such as 'yes'"),
        (pd.Series(["A", "B"], [1, 1]), None, "Task '1' has two labels"),
        (aggregation.DLA(), None, "a fitted method"),
    ],
)
def test_what_cannot_be_compared_is_refused(after, gold, cause):
    with pytest.raises(InputError, match=cause):
        aggregation.compare_labels(pd.Series({1: "A", 2: "B"}), after, gold)
