from annotation.models import Exclusion
from annotation.queries.reviewing import results
from annotation.services.reviewing import curation
from annotation.services.setup import campaigns
from tests.support import factories, review
from tests.support.factories import Voter
from tests.support.review import asked, labels_of, text_of, url, votes_of, worker


def wanted(campaign):
    """Return how many more votes each item asks for."""
    items = campaign.items.all()
    return {item.task: item.target - item.claimed for item in items if item.target > item.claimed}


def test_an_exclusion_and_its_undoing_are_recorded(pilot, owner_client, signed_in_as):
    original = labels_of(results.labels_run(asked(pilot)))
    cat = worker(pilot, "cat")

    owner_client.post(url(pilot, "exclusions"), {"worker": cat.pk, "reason": " Too quick "})
    factories.finish_jobs()

    exclusion = Exclusion.objects.get()
    assert (exclusion.worker, exclusion.reason, exclusion.made_by) == (cat, "Too quick", "owner")
    assert labels_of(results.labels_run(asked(pilot))) == original | {"t0": 1, "t5": 1}
    assert cat.votes.count() == 6

    signed_in_as(pilot, "editor").post(url(pilot, "undo-exclusion", exclusion))
    owner_client.post(url(pilot, "undo-exclusion", exclusion))
    factories.finish_jobs()

    assert labels_of(results.labels_run(asked(pilot))) == original
    record = text_of(owner_client.get(url(pilot, "exclusions")))
    assert all(part in record for part in ("cat Too quick", "by owner Undone", "by editor"))


def test_an_exclusion_needs_a_reason_and_is_made_once(pilot, owner_client):
    def exclude(reason):
        sent = {"worker": worker(pilot, "cat").pk, "reason": reason}
        return text_of(owner_client.post(url(pilot, "exclusions"), sent, follow=True))

    assert all("Give a reason" in exclude(reason) for reason in (" ", "a" * 501, "a\0"))
    exclude("First")
    exclude("Second")
    assert Exclusion.objects.get().reason == "First"


def test_replacing_collects_one_vote_for_each_excluded_one(owner, owner_client):
    ballots = {"ann": "FFFF", "bob": "FO?.", "cat": "O.OO", "dan": "FF.."}
    campaign = factories.closed(votes_of(ballots), items=4, owner=owner, votes_per_item=2)
    curation.exclude(campaign, [worker(campaign, name).pk for name in ("bob", "dan")], "Why", owner)

    response = owner_client.post(url(campaign, "replace-votes"), follow=True)

    assert "open to replace 4 votes" in text_of(response)
    assert wanted(campaign) == {"t0": 2, "t1": 2}
    for _ in range(2):
        Voter(campaign).answer_all()
    campaign.refresh_from_db()
    assert campaign.state == "closed"
    factories.finish_jobs()
    assert results.labels_run(asked(campaign)).summary["votes"] == 11


def test_an_excluded_worker_cannot_replace_anothers_votes(owner):
    campaign = factories.opened(2, owner=owner, votes_per_item=1)
    ann, bob = Voter(campaign, "ann"), Voter(campaign, "bob")
    ann.answer()
    bob.answer()
    curation.exclude(campaign, [row.pk for row in campaign.workers.all()], "Why", owner)

    curation.replace_excluded_votes(campaign)

    assert [ann.next()["state"], bob.next()["state"]] == ["done", "done"]
    assert wanted(campaign) == {"t0": 1, "t1": 1}


def test_a_workers_votes_are_replaced_once(pilot, owner, owner_client):
    [exclusion] = curation.exclude(pilot, [worker(pilot, "cat").pk], "Why", owner)
    owner_client.post(url(pilot, "replace-votes"))
    asked = wanted(pilot)
    curation.undo_exclusion(exclusion, owner)
    curation.exclude(pilot, [exclusion.worker_id], "Again", owner)

    response = owner_client.post(url(pilot, "replace-votes"), follow=True)

    assert "no excluded votes left to replace" in text_of(response)
    assert wanted(pilot) == asked


def test_more_votes_go_to_uncertain_items_alone(owner, owner_client):
    campaign = review.worked_example(owner=owner, votes_per_item=5)

    response = owner_client.post(url(campaign, "collect-more"), {"votes": 2}, follow=True)

    assert "more votes on 2 uncertain items" in text_of(response)
    # An item with no vote at all is as uncertain as can be, and keeps its target.
    assert wanted(campaign) == {"t0": 2, "t6": 2, "t7": 5}


def test_collecting_more_is_refused_with_the_cause(pilot, owner, owner_client):
    def ask(votes):
        return text_of(owner_client.post(url(pilot, "collect-more"), {"votes": votes}, follow=True))

    before = wanted(pilot)
    assert "between 1 and 1,000" in ask(0)
    assert "whole number" in ask("-1")
    curation.exclude(pilot, [worker(pilot, "cat").pk], "Why", owner)
    assert "The labels are out of date" in ask(1)
    campaigns.open(pilot)
    assert "Close the campaign first" in ask(1)
    assert wanted(pilot) == before
