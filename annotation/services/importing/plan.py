"""Reading an upload and working out what it would change. Nothing is written here."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from aggregation import files
from annotation.conf import private_files
from annotation.errors import Conflict, InputError
from annotation.models import Campaign, Import, Question
from annotation.queries import sql

ITEM_ROLES = ["task", "text", "image", "strokes", "slant", "gold"]

# Past this many ids it is quicker to read all of a campaign's rows than to look each one up.
_MOST_LOOKED_UP = 900


@dataclass
class Plan:
    """New rows have the database's columns. Changes are indexed by row id."""

    reading: files.Reading
    # What the votes and gold labels answer, as it stood when the file was read.
    question: Question
    new_items: pd.DataFrame = field(default_factory=pd.DataFrame)
    item_changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    new_workers: pd.DataFrame = field(default_factory=pd.DataFrame)
    worker_changes: pd.DataFrame = field(default_factory=pd.DataFrame)
    # task, worker and label code.
    new_votes: pd.DataFrame = field(default_factory=pd.DataFrame)
    # task, item_id (missing for a new item), label code and is_held_out, where they differ from what is stored.
    gold: pd.DataFrame = field(default_factory=pd.DataFrame)
    item_columns: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)

    def summary(self) -> dict[str, Any]:
        left_out = self.reading.left_out | self.left_out
        with_new_gold = self.gold["item_id"].dropna() if len(self.gold) else []
        return {
            "layout": self.reading.layout,
            "rows": len(self.reading.table),
            "new_items": len(self.new_items),
            "changed_items": len({*self.item_changes.index, *with_new_gold}),
            "new_workers": len(self.new_workers),
            "changed_workers": len(self.worker_changes),
            "new_votes": len(self.new_votes),
            "left_out": {reason: int(count) for reason, count in left_out.items() if count},
            "notes": self.reading.notes,
        }


def make(job: Import) -> Plan:
    """Raise InputError if the file cannot be imported as it is."""
    if not job.upload:
        raise Conflict("This file has been imported, and is not kept.")
    options = {name: job.options.get(name) or None for name in ("columns", "sheet")}
    question = job.campaign.question_named(job.options.get("question"))
    return _PLANNERS[job.what](job, question, Path(private_files().path(job.upload)), options)


def image_name(member: str, content: bytes) -> str:
    """Name an image by its bytes, so that importing it again is seen to change nothing."""
    return hashlib.sha256(content).hexdigest()[:32] + PurePosixPath(member).suffix.lower()


def look_up(rows: QuerySet[Any], key: str, values: pd.Series, *columns: str) -> pd.DataFrame:
    """Return the `id` and `columns` of the rows whose `key` is among the values, indexed by it."""
    wanted = values.unique()
    if len(wanted) <= _MOST_LOOKED_UP:
        rows = rows.filter(**{f"{key}__in": wanted.tolist()}) if len(wanted) else rows.filter(pk=0)
    found = sql.frame(rows, [key, "id", *columns])
    return found[places(pd.Index(wanted), found[key]) >= 0].set_index(key)


def places(index: pd.Index, values: pd.Series) -> np.ndarray:
    """Return each value's position in the index, or -1."""
    return index.get_indexer(pd.Index(values))


def worker_ids(workers: QuerySet[Any], names: pd.Series) -> pd.Series:
    """Return ids by name. A file that LabelHub exported names workers by their pseudonyms."""
    named = look_up(workers.exclude(outside_id=""), "outside_id", names)["id"]
    pseudonymous = look_up(workers, "pseudonym", names)["id"]
    return pd.concat([named, pseudonymous.drop(named.index, errors="ignore")]).astype("int64")


def _plan_items(job: Import, question: Question, path: Path, options: dict[str, Any]) -> Plan:
    plan = Plan(files.read_items(path, labels=question.labels, **options), question)
    table = plan.reading.table
    plan.item_columns = [name for name in table.columns if name not in ITEM_ROLES]
    items = table.filter(ITEM_ROLES).drop(columns="gold", errors="ignore")
    if "image" in items:
        names = {member: image_name(member, data) for member, data in files.iter_images(path)}
        items["image"] = items["image"].map(names).fillna("")
    if "strokes" in items:
        items["strokes"] = items["strokes"].map(json.dumps, na_action="ignore")
    if plan.item_columns:
        items["columns"] = _as_json(table[plan.item_columns])
    item_ids = _partition_items(plan, job, items)
    if "gold" in table:
        plan.gold = _changed_gold(job, question, table["task"], table["gold"], item_ids)
    has_content = plan.new_items.filter(["text", "image", "strokes"]).fillna("").ne("").any(axis=1)
    if not has_content.all():
        task = plan.new_items["task"][~has_content].iloc[0]
        raise InputError(f"Item {task!r} is not in the campaign, and the file gives it no text.")
    return plan


def _plan_gold(job: Import, question: Question, path: Path, options: dict[str, Any]) -> Plan:
    plan = Plan(files.read_gold(path, labels=question.labels, **options), question)
    gold = plan.reading.table
    item_ids = look_up(job.campaign.items.all(), "task", gold["task"])["id"]
    known = gold[places(item_ids.index, gold["task"]) >= 0]
    if known.empty:
        raise InputError("None of the file's tasks is in the campaign. Import the items first.")
    plan.left_out["tasks that are not in the campaign"] = len(gold) - len(known)
    plan.gold = _changed_gold(job, question, known["task"], known["label"], item_ids)
    return plan


def _plan_workers(job: Import, question: Question, path: Path, options: dict[str, Any]) -> Plan:
    plan = Plan(files.read_workers(path, **options), question)
    table = plan.reading.table
    ids = table["worker"].map(worker_ids(job.campaign.workers.all(), table["worker"]))
    stored = dict(job.campaign.workers.exclude(attributes={}).values_list("pk", "attributes"))
    given = table.drop(columns=["worker", "leaning"], errors="ignore").to_dict("index")
    workers = table.filter(["leaning"])
    workers["attributes"] = [json.dumps(stored.get(ids[row], {}) | given[row]) for row in ids.index]
    plan.new_workers = workers.assign(outside_id=table["worker"])[ids.isna()]
    plan.worker_changes = workers[ids.notna()].set_axis(ids.dropna().astype("int64"))
    return plan


def _plan_votes(job: Import, question: Question, path: Path, options: dict[str, Any]) -> Plan:
    campaign = job.campaign
    # Surveys name their items by text. None has anywhere near this many questions.
    titles = sql.frame(campaign.items.order_by("pk")[:10_000], ["task", "text"])
    reading = files.read_votes(
        path,
        labels=question.labels,
        layout=job.options.get("layout") or None,
        items=titles if len(titles) else None,
        **options,
    )
    plan, votes = Plan(reading, question), reading.table
    votes = votes.assign(label=_codes(question, votes["label"]))
    items = votes[["task"]].drop_duplicates().merge(reading.items, how="left").fillna("")
    item_ids = _partition_items(plan, job, items)
    workers = votes["worker"].drop_duplicates()
    known = worker_ids(campaign.workers.all(), workers)
    plan.new_workers = workers.to_frame("outside_id")[places(known.index, workers) < 0]
    plan.new_votes = _unstored(question, votes, item_ids, known)
    plan.left_out["votes that are already stored"] = len(votes) - len(plan.new_votes)
    refuse_if_frozen(campaign, plan)
    return plan


def refuse_if_frozen(campaign: Campaign, plan: Plan) -> None:
    if len(plan.new_votes) and campaign.state == Campaign.State.CLOSED:
        raise Conflict("The campaign is closed, so its votes are frozen. Open or pause it first.")


def _partition_items(plan: Plan, job: Import, items: pd.DataFrame) -> pd.Series:
    """Split items into new ones and changes to known ones. Return the known ones' ids by task."""
    columns = list(items.columns.drop("task"))
    stored = look_up(job.campaign.items.all(), "task", items["task"], *columns)
    is_known = places(stored.index, items["task"]) >= 0
    plan.new_items = items[~is_known]
    given = items[is_known].set_index("task")
    stored = stored.loc[given.index]
    changes = pd.DataFrame({name: _changes(name, stored[name], given[name]) for name in columns})
    plan.item_changes = changes.set_axis(stored["id"]).dropna(how="all")
    return stored["id"].astype("int64")


def _changes(name: str, stored: pd.Series, given: pd.Series) -> pd.Series:
    """Keep the values that differ from the stored ones. What workers were shown cannot change."""
    stored, given = (_none_if_empty(column) for column in (stored, given))
    same = _COMPARED_AS.get(name, lambda value: value)
    if name == "columns":
        merged = [_merge_json(old, new) for old, new in zip(stored, given, strict=True)]
        given = pd.Series(merged, given.index, object)
    differs = stored.map(same, na_action="ignore") != given.map(same, na_action="ignore")
    is_new = given.notna() & differs
    if name in ("text", "image", "strokes") and (clash := is_new & stored.notna()).any():
        raise InputError(
            f"Duplicate id: the campaign already has an item {clash.idxmax()!r} with a different "
            f"{'sketch' if name == 'strokes' else name}. Give the new one an id of its own."
        )
    return given.where(is_new, None)


def _changed_gold(
    job: Import, question: Question, tasks: pd.Series, labels: pd.Series, item_ids: pd.Series
) -> pd.DataFrame:
    gold = pd.DataFrame(
        {
            "task": tasks,
            "item_id": tasks.map(item_ids).astype("Int64"),
            "label": _codes(question, labels),
            "is_held_out": bool(job.options.get("hold_out")),
        }
    ).dropna(subset="label")
    columns = ["item_id", "label", "is_held_out"]
    stored = set(question.gold.values_list(*columns))
    return gold.loc[[row not in stored for row in gold[columns].itertuples(index=False)]]


def _none_if_empty(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), None).replace("", None)


def _unstored(
    question: Question, votes: pd.DataFrame, item_ids: pd.Series, workers: pd.Series
) -> pd.DataFrame:
    if item_ids.empty or workers.empty:
        return votes
    stored = look_up(question.votes.all(), "worker_id", workers, "item_id", "label")
    pairs = pd.MultiIndex.from_arrays([stored.index, stored["item_id"]])
    given = [votes["worker"].map(workers).fillna(0), votes["task"].map(item_ids).fillna(0)]
    rows = pairs.get_indexer(pd.MultiIndex.from_arrays([ids.astype("int64") for ids in given]))
    repeats = votes[rows >= 0]
    earlier = stored["label"].astype("Int8").fillna(-1).to_numpy()[rows[rows >= 0]]
    if (clash := repeats["label"].fillna(-1).to_numpy() != earlier).any():
        task, worker = repeats[["task", "worker"]].iloc[clash.argmax()]
        raise InputError(f"Worker {worker!r} already has a different vote on task {task!r}.")
    return votes[rows < 0]


def _codes(question: Question, labels: pd.Series) -> pd.Series:
    codes = pd.Series(places(pd.Index(question.labels), labels), labels.index, "Int8")
    return codes.mask(codes < 0)


def _as_json(table: pd.DataFrame) -> list[str]:
    # JSON escapes line feeds inside values, so each line is one row.
    return table.to_json(orient="records", lines=True).rstrip("\n").split("\n")


def _merge_json(old: str | None, new: str) -> str:
    return json.dumps(json.loads(old) | json.loads(new)) if isinstance(old, str) else new


def _sorted_json(text: str) -> str:
    return json.dumps(json.loads(text), sort_keys=True)


_COMPARED_AS: dict[str, Callable[[Any], Any]] = {
    "text": lambda text: " ".join(text.split()),
    "image": lambda name: PurePosixPath(name).name,
    "strokes": _sorted_json,
    "columns": _sorted_json,
}

_PLANNERS: dict[str, Callable[[Import, Question, Path, dict[str, Any]], Plan]] = {
    Import.What.ITEMS: _plan_items,
    Import.What.VOTES: _plan_votes,
    Import.What.GOLD: _plan_gold,
    Import.What.WORKERS: _plan_workers,
}
