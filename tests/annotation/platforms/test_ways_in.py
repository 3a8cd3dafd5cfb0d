import json
import re

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from annotation.models import Worker
from annotation.services.recruiting import invitations
from annotation.services.setup import campaigns, removal, sharing
from tests.support import factories, prolific
from tests.support.factories import Voter

pytestmark = pytest.mark.django_db

SONA = "https://school.example.org/webstudy_credit.aspx?experiment_id=7&credit_token=ab"
OPTIONS = {
    "link": {"code": "C1", "url": "https://example.org/on"},
    "prolific": prolific.CODES,
    "connect": {
        "url": "https://example.org/complete",
        "early_url": "https://example.org/part",
        "failed_checks_url": "https://example.org/failed",
    },
    "sona": {"url": SONA + "&survey_code=XXXX"},
}
CHECK = {"id": "check", "text": "Choose Opinion.", "label": "Opinion"}


def opened(platform, options=None, **fields):
    options = OPTIONS.get(platform, {}) | (options or {})
    return factories.opened(platform=platform, platform_options=options, **fields)


def join(campaign, client=None, **body):
    return (client or Client()).post(f"/api/v1/work/{campaign.key}/join/", body, "application/json")


def refusal(response):
    assert response.status_code == 403
    assert not Worker.objects.exists()
    return response.json()["error"]["message"]


@pytest.fixture
def signer(settings):
    with prolific.Prolific(settings) as stand_in:
        yield stand_in


@pytest.mark.parametrize(
    ("platform", "body", "cause"),
    [
        ("prolific", {}, "does not carry"),
        ("prolific", {"worker": "someone"}, "mistyped"),
        ("prolific", {"params": {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}"}}, "placeholder"),
        ("connect", {"params": {"assignmentId": "A"}}, "does not carry"),
        ("sona", {"params": {"survey_code": "%SURVEY_CODE%"}}, "placeholder"),
        ("link", {"params": {"worker": "${e://Field/ResponseID}"}}, "placeholder"),
        ("link", {"params": {"worker": ""}}, "does not carry"),
        ("invitation", {"worker": "someone"}, "by invitation"),
        ("account", {"worker": "someone"}, "sign in"),
    ],
)
def test_a_link_without_a_real_id_lets_nobody_in(platform, body, cause):
    assert cause in refusal(join(opened(platform), **body))


def prolific_exit(code):
    return {"code": code, "url": f"https://app.prolific.com/submissions/complete?cc={code}"}


@pytest.mark.parametrize(
    ("platform", "done", "early"),
    [
        ("link", OPTIONS["link"], [{}] * 3),
        (
            "prolific",
            prolific_exit("DONE1"),
            [prolific_exit(code) for code in ("NOCONSENT", "FAILED", "NOTHING")],
        ),
        (
            "connect",
            {"url": "https://example.org/complete"},
            [{}, {"url": "https://example.org/failed"}, {"url": "https://example.org/part"}],
        ),
        ("sona", {"url": f"{SONA}&survey_code={'1' * 6}"}, [{}] * 3),
    ],
)
def test_each_outcome_has_its_own_exit(platform, done, early):
    campaign = opened(platform, consent="May we?", attention_checks=[CHECK], failures_to_exit=1)
    length = 24 if platform == "prolific" else 6
    good, unwilling, careless, late = (Voter(campaign, digit * length) for digit in "1234")
    for voter in (good, unwilling, careless):
        voter.post("consent", agrees=voter is not unwilling)
    assert good.answer_all("Opinion")["exit"] == done
    careless.answer_all("Factual")
    campaigns.close(campaign)
    assert [voter.next()["exit"] for voter in (unwilling, careless, late)] == early


@pytest.mark.parametrize(
    ("platform", "options", "cause"),
    [
        ("link", {"url": "javascript:alert(1)"}, "http or https"),
        ("connect", {"early_url": "ftp://example.org/"}, "http or https"),
        ("prolific", {"done_code": ""}, "required"),
        ("prolific", {"done_code": "https://example.org/?cc=A"}, "the code alone"),
        ("prolific", {"signed": "false"}, "true or false"),
        ("prolific", {"cod": "A"}, "no option 'cod'"),
        ("sona", {"url": "https://school.example.org/"}, "credit_token"),
    ],
)
def test_bad_options_are_refused(platform, options, cause):
    with pytest.raises(ValidationError, match=cause):
        opened(platform, options, items=0)


def test_a_signed_entry_records_the_signed_ids_and_fetches_keys_once(signer):
    campaign = opened("prolific", {"signed": True})
    Voter(campaign, params=signer.signed(campaign) | {"STUDY_ID": "e" * 24})
    Voter(campaign, params=signer.signed(campaign, aud=f"{campaign.worker_link}?PROLIFIC_PID=x"))
    ids = {"study": prolific.STUDY, "submission": prolific.SUBMISSION}
    assert (campaign.workers.get().platform_data, signer.fetches) == (ids, 1)


def test_signing_refuses_every_other_entry(signer):
    campaign = opened("prolific", {"signed": True})
    assert "expired" in refusal(join(campaign, params=signer.signed(campaign, age=200)))
    assert "not signed" in refusal(join(campaign, worker=prolific.PARTICIPANT))
    for params in (
        prolific.PARAMS | {"prolific_token": "cut.short"},
        signer.signed(campaign, key=prolific.new_key()),
        signer.signed(campaign, iss="https://example.org"),
        signer.signed(opened("prolific")),
        signer.signed(campaign) | {"PROLIFIC_PID": "e" * 24},
    ):
        assert "not signed" in refusal(join(campaign, params=params))


def test_a_key_server_that_is_down_is_named_and_tried_again(signer):
    campaign = opened("prolific", {"signed": True})
    signer.is_down = True
    response = join(campaign, params=signer.signed(campaign))
    assert response.status_code == 409
    assert "could not be reached" in response.json()["error"]["message"]
    signer.is_down = False
    assert join(campaign, params=signer.signed(campaign)).status_code == 200


@pytest.mark.parametrize("options", [{}, {"workspace_id": "d4" * 12}], ids=["learned", "given"])
def test_a_link_signed_for_another_workspace_is_refused(signer, options):
    campaign = opened("prolific", {"signed": True} | options)
    if not options:
        Voter(campaign, params=signer.signed(campaign))
        removal.erase_worker(campaign.workers.get())
    for workspace in ({"workspace_id": "e5" * 12}, {}):
        params = signer.signed(campaign, prolific=prolific.PARAMS | workspace)
        assert "another researcher" in refusal(join(campaign, params=params))
    assert join(campaign, params=signer.signed(campaign)).status_code == 200


def test_only_the_listed_studies_are_let_in_whatever_the_link_claims(signer):
    campaign = opened("prolific", {"signed": True, "study_ids": f"{'f' * 24},{prolific.STUDY}"})
    other = prolific.PARAMS | {"workspace_id": "d4" * 12, "STUDY_ID": "e" * 24}
    assert "not let in" in refusal(join(campaign, params=signer.signed(campaign, prolific=other)))
    assert join(campaign, params=signer.signed(campaign)).status_code == 200


def test_known_keys_keep_working_while_the_key_server_hangs(signer, monkeypatch):
    campaign = opened("prolific", {"signed": True})
    Voter(campaign, params=signer.signed(campaign))
    signer.answers.clear()
    for name in ("FRESH_SECONDS", "REST_SECONDS", "TIMEOUT_SECONDS", "COMPANY_SECONDS"):
        monkeypatch.setattr(f"annotation.platforms.signing_keys.{name}", 0)

    known = [join(campaign, params=signer.signed(campaign)) for _ in range(5)]
    unknown = [join(campaign, params=signer.signed(campaign, key_id="new")) for _ in range(5)]

    assert [reply.status_code for reply in known + unknown] == [200] * 5 + [409] * 5
    assert signer.fetches <= 2


def test_made_up_key_ids_do_not_each_cause_a_fetch(signer):
    campaign = opened("prolific", {"signed": True})
    for key_id in "abc":
        assert "not signed" in refusal(
            join(campaign, params=signer.signed(campaign, key_id=key_id))
        )
    assert signer.fetches == 1


def test_prolifics_preview_is_neither_a_worker_nor_a_way_to_the_codes(owner_client, owner):
    campaign = opened("prolific", owner=owner)
    address, preview = f"/w/{campaign.key}/", prolific.PARAMS | {"SESSION_ID": "0k3x9w2mq7ra"}
    assert "preview" in refusal(join(campaign, params=preview))
    assert Client().get(address, preview).url.startswith("/accounts/login/")
    viewer = factories.user("viewer")
    sharing.add_collaborator(campaign, "viewer", "viewer")
    assert "DONE1" not in factories.sign_in(Client(), viewer).get(address, preview).text
    for params in (preview, prolific.PARAMS):
        config = re.search(
            r'id="config"[^>]*>(.*?)</script>', owner_client.get(address, params).text
        )
        assert json.loads(config[1]).keys() & {"preview", "api"} == {"preview"}


def test_connect_never_sends_the_unpaid_to_its_paid_exit():
    campaign = opened(
        "connect", {"failed_checks_url": ""}, attention_checks=[CHECK], failures_to_exit=1
    )
    last = Voter(campaign, "careless").answer_all("Factual")
    assert (last["outcome"], last["exit"]) == ("failed-checks", {})


def test_an_open_link_keeps_a_platforms_id():
    campaign = opened("link")
    Voter(campaign, params=prolific.PARAMS)
    assert campaign.workers.get().outside_id == prolific.PARTICIPANT


def test_withdrawing_an_invitation_ends_its_work_until_the_next_one():
    campaign = opened("invitation")
    [first] = invitations.invite(campaign, [" coder  one ", "", "coder one"])
    assert invitations.invite(campaign, ["coder one"]) == [first]
    assert "by invitation" in refusal(join(campaign, worker="coder one"))
    voter = Voter(campaign, params={"invite": first.code})
    voter.answer()
    invitations.withdraw(first)
    assert voter.answer().status_code == 403
    assert join(campaign, params={"invite": first.code}).status_code == 403
    [second] = invitations.invite(campaign, ["coder one"])
    assert Voter(campaign, params={"invite": second.code}).step["progress"]["position"] == 2


def test_an_account_joins_only_through_its_own_page(owner_client):
    campaign = opened("account")
    address = f"/w/{campaign.key}/"
    assert Client().get(address).url == f"/accounts/login/?next={address}"
    config = re.search(r'id="config"[^>]*>(.*?)</script>', owner_client.get(address).text)
    params = json.loads(config[1])["params"]
    other = factories.sign_in(Client(), factories.user("other"))
    for response in (
        join(campaign, owner_client),
        join(campaign, params=params),
        join(campaign, other, params=params),
    ):
        assert "sign in" in refusal(response)
    assert join(campaign, owner_client, params=params).status_code == 200
    assert campaign.workers.get().outside_id == "owner"
