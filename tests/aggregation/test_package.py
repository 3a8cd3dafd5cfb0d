import subprocess
import sys

import pytest

import aggregation
from aggregation import InputError
from aggregation.simulation import simulate

ITERATIVE = [name for name, kind in aggregation.METHODS.items() if "n_iter" in kind.parameters()]


def test_the_library_loads_no_django():
    script = (
        "import sys, aggregation, aggregation.files, aggregation.simulation;"
        "aggregation.diagnose(aggregation.simulation.simulate().votes);"
        "print(*sys.modules)"
    )

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "aggregation.methods.auto" in loaded
    assert not {"django", "celery", "annotation", "labelhub"} & set(loaded)


def test_every_method_is_exported_as_a_class():
    assert all(getattr(aggregation, kind.__name__) is kind for kind in aggregation.METHODS.values())


def test_crowd_kits_way_of_calling_works():
    crowd = simulate(sides=False)

    model = aggregation.DawidSkene(50)
    labels = model.fit_predict(crowd.votes, crowd.truth[:5])

    assert (model.n_iter, labels.name, labels.index.name) == (50, "agg_label", "task")
    assert labels.eq(crowd.truth).all()
    assert model.fit_predict(data=crowd.votes, true_labels=crowd.truth[:5]).equals(labels)
    with pytest.raises(InputError, match="Give votes or data, not both"):
        model.fit(crowd.votes, data=crowd.votes)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("dawid", {}, "no method 'dawid'. Choose from: auto, majority"),
        ("dla", {"n_iter": 5}, "dla has no option 'n_iter'"),
        ("glad", {"n_iter": 0}, "n_iter must be at least 1"),
        ("glad", {"tol": "small"}, "tol must be a number"),
    ],
)
def test_bad_names_and_options_are_refused(name, options, message):
    with pytest.raises(InputError, match=message):
        aggregation.create(name, **options)


@pytest.mark.parametrize("name", ITERATIVE)
def test_a_fit_reports_its_rounds_and_whether_it_settled(name):
    votes, fractions = simulate(sides=False, votes_per_item=7).votes, []

    settled = aggregation.create(name, progress=fractions.append).fit(votes)
    cut_short = aggregation.create(name, n_iter=2).fit(votes)

    assert len({fraction for fraction in fractions if 0 < fraction < 1}) > 1
    assert (settled.converged_, cut_short.converged_) == (True, False)
    assert "raise n_iter" in cut_short.summary_
    assert "raise n_iter" not in settled.summary_
