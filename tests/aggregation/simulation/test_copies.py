import pytest

from aggregation import InputError
from aggregation.simulation import add_copies, simulate


def test_copies_have_the_accuracy_slips_and_coverage_asked_for():
    crowd = simulate(items=8000, workers=1)

    votes = add_copies(crowd.votes, crowd.truth, 2, accuracy=0.8, slips=0.1, coverage=0.5)

    answers = votes.pivot(index="task", columns="worker", values="label").dropna()
    assert answers.columns.tolist() == ["copy1", "copy2", "w1"]
    assert len(answers) == pytest.approx(4000, rel=0.05)
    assert (answers["copy1"] == answers["copy2"]).mean() == pytest.approx(0.82, abs=0.02)
    assert (answers["copy1"] == crowd.truth[answers.index]).mean() == pytest.approx(0.74, abs=0.02)


def test_a_share_outside_0_to_1_is_refused():
    crowd = simulate()
    with pytest.raises(InputError, match="slips must be from 0 to 1, not 3"):
        add_copies(crowd.votes, crowd.truth, slips=3)
