import pandas as pd
import pytest

from aggregation import InputError
from aggregation.planning import Study

ROWS = pd.DataFrame({"spending": ["fixed", "chosen"], "votes_per_item": [3, 3]})


def test_a_worked_example():
    study = Study(
        items=900,
        hourly_pay=12,
        fee_percent=25,
        seconds_per_answer=10,
        items_per_worker=50,
        overhead_minutes=3,
        checks=4,
        unused_share=0.1,
    )

    assert study.priced(ROWS).iloc[0, 2:].to_dict() == {
        "answers": 3000,
        "people": 60,
        "minutes_each": 12,
        "reward_each": 2.4,
        "cost": 180,
    }


def test_a_small_study_still_needs_different_people_for_each_item():
    table = Study(items=20, seconds_per_answer=5).priced(ROWS)

    assert table["people"].tolist() == [3, 10]
    assert "cost" not in table


def test_without_a_limit_each_person_answers_for_twenty_minutes():
    row = Study(items=1000, seconds_per_answer=6, hourly_pay=10).priced(ROWS).iloc[0]

    assert (row["people"], row["minutes_each"], row["reward_each"]) == (15, 22, 3.67)


@pytest.mark.parametrize(
    "terms",
    [{"items": 0}, {"items": 2.5}, {"items": None}, {"hourly_pay": float("nan")}, {"checks": "2"}],
)
def test_bad_terms_are_refused(terms):
    with pytest.raises(InputError, match="number from"):
        Study(**{"items": 1} | terms)
