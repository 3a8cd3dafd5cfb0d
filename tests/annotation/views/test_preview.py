"""The preview's script against what a worker is really given."""

import pytest

from annotation.queries.collecting import preview
from tests.support import factories

pytestmark = pytest.mark.django_db


def outline(step):
    text = step.get("item", {}).get("text", "")
    return step["state"], text.rstrip("0123456789"), step.get("progress")


@pytest.mark.parametrize(("items", "checks", "survey_first"), [(5, 2, False), (2, 3, True)])
def test_the_steps_are_those_of_a_real_worker(items, checks, survey_first):
    campaign = factories.opened(
        items,
        consent="May we?",
        practice=[{"id": "p", "text": "Practice", "label": "Factual"}],
        attention_checks=[
            {"id": name, "text": f"Check {name}", "label": "Factual"} for name in "abc"[:checks]
        ],
        survey=[{"id": "s", "text": "Why?", "kind": "text", "options": [], "required": False}],
        survey_comes_first=survey_first,
    )
    voter, given = factories.Voter(campaign), []
    while (state := voter.step["state"]) != "done":
        given.append(outline(voter.step))
        reply = voter.answer() if state == "item" else voter.post(state, agrees=True, answers={})
        assert reply.status_code == 200
    assert [outline(step) for step in preview.script(campaign)["steps"]] == given
