"""Carrying out a plan, all or nothing, without holding the campaign's lock for long.

New rows are staged, invisible, in batches. One flag then publishes them. Before that moment a
failure discards them; after it, another attempt finishes the settling, which is safe to repeat.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile
from django.db import IntegrityError

from aggregation import files
from annotation import media
from annotation.conf import private_files
from annotation.errors import Conflict
from annotation.models import Campaign, Gold, Import, Item, Job, Question, Vote, Worker
from annotation.models.item import SHUFFLE_KEYS
from annotation.models.worker import new_pseudonym
from annotation.services import bulk, campaigns, runs, tallies
from annotation.services.importing import plan as planning
from annotation.services.importing.plan import Plan, places
from annotation.services.jobs import Attempt
from annotation.services.locking import let_voters_in, locked

# Recounting a worker reads all their votes, so those batches are sized by votes.
_SETTLED_ROWS = 4000


def perform(attempt: Attempt[Import]) -> None:
    job = attempt.job
    _take_turn(attempt)
    plan = planning.make(job)
    attempt.report(0.1)
    if not job.is_published:
        try:
            _stage(attempt, plan)
        except IntegrityError:
            raise Conflict("A worker in this file was voting just now. Import it again.") from None
        _publish(attempt, plan)
    _settle(attempt, plan)
    with _step(attempt) as campaign:
        attempt.succeed(has_turn=False, upload="")
        campaigns.close_if_full(campaign)
        states_sides = "leaning" in plan.worker_changes or "slant" in plan.item_changes
        if states_sides and campaign.state == Campaign.State.CLOSED and campaign.votes.exists():
            runs.start_diagnostics(campaign)
    media.delete_upload(job.upload)


def discard(job: Import) -> None:
    """Delete what an import staged and give up its turn, unless it is published or running."""
    stopped = Import.objects.filter(pk=job.pk, has_turn=True).exclude(state=Job.State.RUNNING)
    while True:
        with locked(job.campaign):
            current = stopped.first()
            if current is None:
                return
            if current.is_published or not _discard_some(job):
                stopped.update(has_turn=False)
                return
        let_voters_in()


def _discard_some(job: Import) -> bool:
    for model in (Vote, Item, Worker):
        if bulk.delete_some(model.with_staged.filter(campaign=job.campaign, batch=job.pk)):
            return True
    media.delete_folder(_image_folder(job))
    return False


@contextmanager
def _step(attempt: Attempt[Import]) -> Iterator[Campaign]:
    with locked(attempt.job.campaign) as campaign:
        attempt.update()
        yield campaign


def _take_turn(attempt: Attempt[Import]) -> None:
    job = attempt.job
    others = job.campaign.imports.filter(has_turn=True).exclude(pk=job.pk)
    while True:
        with _step(attempt):
            other = others.first()
            if other is None:
                attempt.update(has_turn=True)
                # An earlier attempt may have died with rows staged.
                if job.is_published or not job.has_turn or not _discard_some(job):
                    return
        if other is not None:
            discard(other)
        time.sleep(0.1)


def _stage(attempt: Attempt[Import], plan: Plan) -> None:
    job = attempt.job
    _store_images(attempt, plan)
    keys = np.random.default_rng().integers(SHUFFLE_KEYS, size=len(plan.new_items))
    # Their target stays 0 until they are settled, so nobody is given them.
    _insert(attempt, Item, plan.new_items.assign(shuffle_key=keys), 0.1, 0.25)
    workers = plan.new_workers.assign(
        pseudonym=[new_pseudonym() for _ in range(len(plan.new_workers))],
        source=Worker.IMPORTED,
        attributes=plan.new_workers.get("attributes", "{}"),
        platform_data="{}",
        check_results="{}",
    )
    _insert(attempt, Worker, workers, 0.25, 0.3)
    if len(votes := plan.new_votes):
        item_ids, worker_ids = _ids(job, votes)
        rows = pd.DataFrame(
            {
                "item_id": item_ids.to_numpy()[places(item_ids.index, votes["task"])],
                "worker_id": worker_ids.to_numpy()[places(worker_ids.index, votes["worker"])],
                "label": votes["label"].array,
                "question_id": plan.question.pk,
                "wording": plan.question.current_wording,
            }
        )
        _insert(attempt, Vote, _in_tiles(rows), 0.3, 0.8)


def _in_tiles(votes: pd.DataFrame) -> pd.DataFrame:
    """Order votes so that a batch touches few pages of the index by item and of that by worker."""
    votes = votes.sort_values("item_id", kind="stable")
    tile = np.arange(len(votes)) // (4 * bulk.BATCH_ROWS)
    return votes.iloc[np.lexsort((votes["worker_id"], tile))]


def _insert(
    attempt: Attempt[Import],
    model: type[Item | Worker | Vote],
    rows: pd.DataFrame,
    start: float,
    end: float,
) -> None:
    job, done = attempt.job, 0
    for batch in bulk.batches(rows.assign(campaign_id=job.campaign_id, batch=job.pk)):
        with _step(attempt):
            bulk.insert(model, batch)
        done += len(batch)
        attempt.report(start + (end - start) * done / len(rows))


def _publish(attempt: Attempt[Import], plan: Plan) -> None:
    with _step(attempt) as campaign:
        planning.refuse_if_frozen(campaign, plan)
        if not campaign.questions.filter(pk=plan.question.pk, labels=plan.question.labels).exists():
            raise Conflict("The labels were changed during the import. Import the file again.")
        attempt.update(is_published=True, summary=plan.summary())
        campaign.item_columns = list(dict.fromkeys(campaign.item_columns + plan.item_columns))
        campaign.save(update_fields=["item_columns"])
        tallies.add(campaign, item_count=len(plan.new_items))
        # Gold fixes the question's labels, so they cannot change while the rest is written.
        _store_gold(campaign, plan.question, plan.gold[:_SETTLED_ROWS])


def _settle(attempt: Attempt[Import], plan: Plan) -> None:
    job = attempt.job
    is_retry = job.is_published
    if is_retry:
        _store_images(attempt, plan)
    for model, changes in ((Item, plan.item_changes), (Worker, plan.worker_changes)):
        for batch in bulk.batches(changes, _SETTLED_ROWS):
            with _step(attempt):
                bulk.update(model, batch)
    for batch in bulk.batches(plan.gold[0 if is_retry else _SETTLED_ROWS :], _SETTLED_ROWS):
        with _step(attempt) as campaign:
            _store_gold(campaign, plan.question, batch)
    if job.what == Import.What.VOTES and (is_retry or len(plan.new_votes)):
        _recount(attempt, plan.reading.table)
    elif job.what == Import.What.ITEMS and (is_retry or len(plan.new_items)):
        ids = planning.look_up(job.campaign.items.all(), "task", plan.reading.table["task"])
        for batch in bulk.batches(ids.sort_values("id"), _SETTLED_ROWS * 2):
            with _step(attempt) as campaign:
                _give_targets(campaign, job, batch["id"])
    if is_retry or "slant" in plan.new_items or "slant" in plan.item_changes:
        with _step(attempt) as campaign:
            tallies.recount_slants(campaign)


def _store_gold(campaign: Campaign, question: Question, gold: pd.DataFrame) -> None:
    if gold.empty:
        return
    ids = dict(campaign.items.filter(task__in=gold["task"].tolist()).values_list("task", "pk"))
    Gold.objects.bulk_create(
        (
            Gold(question=question, item_id=ids[task], label=label, is_held_out=is_held_out)
            for task, label, is_held_out in gold[["task", "label", "is_held_out"]].to_numpy(object)
        ),
        update_conflicts=True,
        unique_fields=["question", "item"],
        update_fields=["label", "is_held_out"],
    )


def _recount(attempt: Attempt[Import], votes: pd.DataFrame) -> None:
    job = attempt.job
    item_ids, worker_ids = _ids(job, votes)
    workers_at_once = max(1, bulk.BATCH_ROWS * 2 * len(worker_ids) // len(votes))
    for batch in bulk.batches(worker_ids.to_frame(), min(workers_at_once, _SETTLED_ROWS)):
        with _step(attempt):
            tallies.recount(Worker, batch["id"].tolist())
    attempt.report(0.9)
    for batch in bulk.batches(item_ids.sort_values().to_frame(), _SETTLED_ROWS):
        with _step(attempt) as campaign:
            tallies.recount(Item, batch["id"].tolist())
            _give_targets(campaign, job, batch["id"])


def _give_targets(campaign: Campaign, job: Import, ids: pd.Series) -> None:
    new = Item.with_staged.filter(pk__range=(ids.min(), ids.max()), batch=job.pk, target=0)
    new.update(target=campaign.votes_per_item)


def _ids(job: Import, votes: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    items, workers = (model.with_staged.filter(campaign=job.campaign) for model in (Item, Worker))
    item_ids = planning.look_up(items, "task", votes["task"])["id"]
    return item_ids, planning.worker_ids(workers, votes["worker"])


def _store_images(attempt: Attempt[Import], plan: Plan) -> None:
    """Save the images that the plan names, and make those names the stored ones."""
    tables = [table for table in (plan.new_items, plan.item_changes) if "image" in table]
    if not tables:
        return
    storage, folder = private_files(), _image_folder(attempt.job)
    wanted = {name for table in tables for name in table["image"].dropna() if name}
    stored = {name: str(PurePosixPath(folder, name)) for name in wanted}
    for member, content in files.iter_images(storage.path(attempt.job.upload)):
        name = stored.get(planning.image_name(member, content))
        if name and not storage.exists(name):
            storage.save(name, ContentFile(content))
        attempt.report(0.1)
    for table in tables:
        table["image"] = table["image"].map(lambda name: stored.get(name, name), na_action="ignore")


def _image_folder(job: Import) -> str:
    return f"{media.folder_of(job.campaign)}/images/{job.pk}"
