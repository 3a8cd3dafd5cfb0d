import pytest

from annotation.errors import InputError
from annotation.queries.reviewing import attributes
from tests.support import factories

SURVEY = [
    {"id": "pet", "text": "Pet?", "kind": "choice", "options": ["Dog", "Cat"], "required": False},
    {"id": "why", "text": "Why?", "kind": "text", "options": [], "required": False},
]


@pytest.fixture
def campaign(db):
    campaign = factories.draft(1, survey=SURVEY)
    factories.import_votes(campaign, [("t0", name, "Factual") for name in "abc"])
    rows = {"worker": [*"abc"], "stance": [0.1, 0.5, None], "pet": ["Fish", "Fish", ""]}
    factories.import_rows(campaign, "workers", rows | {"age": [30, 41, 52]})
    campaign.workers.filter(outside_id="a").update(survey={"pet": "Cat", "why": "Because"})
    return campaign


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pet", ["Cat", "Fish", None]),
        ("stance", ["Left", "Centre", None]),
        ("age", ["30", "41", "52"]),
        ("source", ["import"] * 3),
    ],
)
def test_every_kind_of_attribute_is_read_alike(campaign, name, expected):
    wanted = attributes.named(campaign, name)
    workers = campaign.workers.order_by("outside_id")
    found = attributes.values(campaign, wanted)
    assert [found.get(worker.pk) for worker in workers] == expected
    assert [wanted.of(worker) for worker in workers] == expected


def test_a_written_answer_is_no_attribute(campaign):
    with pytest.raises(InputError, match=r"no attribute 'why'\. Use pet, leaning, age, source"):
        attributes.named(campaign, "why")
