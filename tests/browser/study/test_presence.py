"""Two people and one slot."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from tests.support import factories
from tests.support.servers import wait_until
from tests.support.workers import click, heading, item_at

SET_HIDDEN = """hidden => {
  if (hidden) Object.defineProperty(document, "hidden", {value: true, configurable: true});
  else delete document.hidden;
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_a_page_keeps_its_slot_while_it_is_open_and_gives_it_up_when_it_leaves(visit):
    campaign = factories.opened(1, votes_per_item=1)
    holder = visit()
    holder.clock.install()
    holder.goto(campaign.worker_link + "?worker=holder")
    item_at(holder, "1 of 1")
    row = campaign.workers.filter(outside_id="holder")

    def due_in():
        due_at = row.get().call_due_at
        return due_at and (due_at - timezone.now()).total_seconds()

    assert 0 < due_in() <= 45
    row.update(call_due_at=timezone.now())
    with holder.expect_response("**/alive/"):
        holder.clock.fast_forward(20_000)
    assert due_in() > 0

    # Someone who is still reading has their lease renewed.
    lease_ends_at = row.get().lease_ends_at
    holder.mouse.move(50, 50)
    with holder.expect_response("**/next/"):
        holder.clock.fast_forward(60_000)
    assert row.get().lease_ends_at > lease_ends_at

    with holder.expect_response(
        lambda reply: "/alive/" in reply.url and "labelhub-call-within" not in reply.request.headers
    ):
        holder.evaluate(SET_HIDDEN, True)
    assert due_in() is None
    with holder.expect_response("**/next/"):
        holder.evaluate(SET_HIDDEN, False)
    assert due_in() > 10

    waiter = visit(campaign.worker_link)
    heading(waiter, "Please wait a moment")
    # Requests that are intercepted end with their page.
    holder.context.unroute_all()
    row.update(call_due_at=None)
    holder.close(run_before_unload=True)
    assert wait_until(lambda: waiter.wait_for_timeout(1) or due_in(), "the page to leave") <= 10
    row.update(call_due_at=F("call_due_at") - timedelta(seconds=10))
    item_at(waiter, "1 of 1")
    click(waiter, "Factual")
    heading(waiter, "Thank you")
