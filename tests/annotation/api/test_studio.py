import json

import pytest

from annotation.queries.collecting import sketches
from annotation.queries.reviewing import votes
from annotation.services.collecting import studio
from annotation.services.setup import campaigns
from tests.support import factories

pytestmark = pytest.mark.django_db


def lines(count, color="#000000"):
    return [{"coords": [0, n, 100, n], "color": color, "width": 4} for n in range(count)]


class Artist(factories.Voter):
    def __init__(self, campaign, strokes=1):
        super().__init__(campaign)
        self.draw(lines(strokes))

    def send(self, action, **body):
        url = f"{self.base}{action}/"
        return self.client.post(url, body, "application/json", headers=self.headers)

    def draw(self, strokes):
        return self.send("sketch", strokes=strokes)

    def pool(self):
        return self.client.get(f"{self.base}pool/", headers=self.headers).json()

    def peek(self, sketch):
        return self.send("peek", sketch=sketch)

    def vote(self, sketch, label="Yes"):
        assignment = self.peek(sketch).json()["assignment"]
        assert self.post("answer", assignment=assignment, label=label).status_code == 200
        return assignment


@pytest.fixture
def campaign():
    return factories.opened(0, template="sketch-inspiration", votes_per_item=2)


def seed(campaign, count):
    rows = {"task": [f"s{n}" for n in range(count)], "strokes": json.dumps(lines(1))}
    factories.import_rows(campaign, "items", rows)


def test_the_first_peek_asks_about_the_version_seen_and_later_ones_only_show(campaign):
    author, viewer = Artist(campaign), Artist(campaign)
    [sketch] = viewer.pool()["new"]
    first = viewer.peek(sketch).json()
    author.draw(lines(2))
    assert viewer.peek(sketch).json() == first
    assert viewer.pool()["asking"] == sketch
    viewer.vote(sketch)
    later = {"sketch": sketch, "version": 2, "strokes": lines(2), "assignment": None}
    assert viewer.peek(sketch).json() == later
    assert viewer.pool() == {"new": [], "seen": [{"sketch": sketch, "version": 2}], "asking": None}
    vote = campaign.votes.get()
    assert vote.item.versions.get(version=vote.item_version).strokes == lines(1)


def test_an_answer_taken_back_is_asked_about_the_same_version(campaign):
    author, viewer = Artist(campaign), Artist(campaign)
    [sketch] = viewer.pool()["new"]
    assignment = viewer.vote(sketch)
    author.draw(lines(2))
    viewer.post("undo", assignment=assignment)
    assert viewer.peek(sketch).json()["strokes"] == lines(1)
    viewer.vote(sketch, "No")
    assert list(campaign.votes.values_list("label", "item_version")) == [(1, 1)]


def test_nobody_peeks_at_their_own_a_blank_a_hidden_or_another_studios_sketch(campaign):
    viewer, blanked, third = Artist(campaign), Artist(campaign), Artist(campaign)
    own, blank, hidden = campaign.items.order_by("pk")
    blanked.vote(own.pk)
    third.vote(blank.pk)
    blanked.draw(lines(3, "#FFFFFF"))
    studio.set_hidden(hidden, True)
    elsewhere = factories.opened(0, template="sketch-inspiration")
    Artist(elsewhere)
    assert viewer.pool()["new"] == []
    for item in (own, blank, hidden, elsewhere.items.get()):
        assert viewer.peek(item.pk).status_code == 404


def test_peeking_needs_a_sketch_of_ones_own(campaign):
    Artist(campaign)
    idle = Artist(campaign, strokes=0)
    refusal = idle.peek(campaign.items.get().pk)
    assert refusal.json()["error"]["message"] == "Draw something of your own before you peek."


def test_the_item_count_follows_the_sketches(campaign):
    artist, counts = Artist(campaign, strokes=0), []
    for strokes in (0, 1, 2, 0, 1):
        artist.draw(lines(strokes))
        campaign.refresh_from_db()
        counts.append((campaign.item_count, campaign.items.count()))
    assert counts == [(0, 0), (1, 1), (1, 1), (0, 0), (1, 1)]


def test_bad_strokes_leave_the_sketch_as_it_was(campaign):
    artist = Artist(campaign)
    for strokes in ("lines", [None], lines(1, "red"), lines(2001), [{"coords": [1]}]):
        assert artist.draw(strokes).status_code == 400
    assert campaign.items.get().strokes == lines(1)


def test_the_studio_is_shut_before_consent_and_after_closing_but_saves_in_a_pause(campaign):
    artist = Artist(campaign)
    campaigns.update(campaign, consent="May we?")
    assert Artist(campaign).draw(lines(1)).status_code == 409
    campaigns.pause(campaign)
    assert artist.draw(lines(2)).status_code == 200
    assert artist.pool()["error"]["message"] == "This study is paused."
    campaigns.close(campaign)
    assert artist.draw(lines(3)).status_code == 409
    assert campaign.items.get().strokes == lines(2)


def test_hiding_ends_open_questions_and_leaves_the_votes_out_until_undone(campaign):
    seed(campaign, 1)
    item, voter, viewer = campaign.items.get(), Artist(campaign), Artist(campaign)
    voter.vote(item.pk)
    assignment = viewer.peek(item.pk).json()["assignment"]
    studio.set_hidden(item, True)
    assert viewer.post("answer", assignment=assignment, label="Yes").status_code == 409
    assert (len(votes.vote_table(campaign.asked[0])), campaign.items.get(pk=item.pk).leases) == (
        0,
        0,
    )
    studio.set_hidden(item, False)
    assert len(votes.vote_table(campaign.asked[0])) == 1


def test_a_large_pool_offers_workers_sketches_and_then_seeds_short_of_their_target(campaign):
    seed(campaign, 2000)
    first = Artist(campaign)
    started = first.pool()["new"][-1]
    first.vote(started)
    live = campaign.items.get(author__isnull=False).pk
    second = Artist(campaign)
    offered = second.pool()["new"]
    assert (offered[:2], len(offered)) == ([live, started], sketches.MOST_NEW)
    second.vote(started)
    assert started not in Artist(campaign).pool()["new"]


def test_a_full_pool_stays_open_and_a_workers_limit_holds(campaign):
    seed(campaign, 1)
    campaigns.update(campaign, items_per_worker=1)
    sketch = campaign.items.get().pk
    for _ in range(3):
        artist = Artist(campaign)
        assert sketch in artist.pool()["new"]
        artist.vote(sketch)
    assert (artist.next()["state"], artist.pool()["new"]) == ("studio", [])
    assert artist.peek(campaign.items.order_by("pk")[1].pk).status_code == 400


def test_the_pool_says_when_the_limit_is_why_nothing_is_new(campaign):
    seed(campaign, 2)
    campaigns.update(campaign, items_per_worker=1)
    artist = Artist(campaign)
    assert artist.pool()["peeks_left"] == 1
    artist.vote(artist.pool()["new"][0])
    assert artist.pool()["peeks_left"] == 0


def test_a_vote_on_a_hidden_sketch_cannot_be_taken_back_and_stays(campaign):
    seed(campaign, 2)
    hidden, other = campaign.items.all()
    voter, moved_on = Artist(campaign), Artist(campaign)
    assignment = voter.vote(hidden.pk)
    moved_on.vote(hidden.pk)
    moved_on.vote(other.pk)
    studio.set_hidden(hidden, True)
    assert (voter.next()["can_undo"], moved_on.next()["can_undo"]) == (False, True)
    assert voter.post("undo", assignment=assignment).status_code == 409
    assert hidden.votes.count() == 2


def test_edits_from_two_browsers_add_up_and_each_counts_once(campaign):
    artist = Artist(campaign)
    one, two, three = lines(3)

    def edit(sender, number, **change):
        return artist.send("sketch", edits=[{"sender": sender, "number": number} | change])

    edit("a", 1, add=two)
    edit("b", 1, add=one)
    edit("a", 1, add=two)
    assert edit("b", 2, add=three).json() == {"strokes": [one, two, one, three]}
    edit("a", 2, remove=one)
    edit("b", 3, remove=three)
    edit("a", 2, remove=one)
    assert edit("a", 3).status_code == edit("a", 3, add={}).status_code == 400
    assert edit("a", 3, remove=three).status_code == 200
    campaigns.close(campaign)
    assert edit("b", 2, add=three).json() == {"strokes": [one, two]}
    assert edit("b", 4, add=three).status_code == 409
    assert campaign.items.get().strokes == [one, two]
