"""One row for each item: its label, what the label rests on, and its content."""

from collections.abc import Iterator

import pandas as pd
from django.db.models import Count, Q

from aggregation.files.items import IMAGES
from aggregation.scales import values_of
from annotation.exports import columns
from annotation.models import Question, Run
from annotation.queries import sql
from annotation.queries.reviewing import labels, results

IMAGE_FOLDER = "images"

_CHUNK_ROWS = 20_000
_CHUNK_SKETCHES = 500
# Columns that a table has only if some item fills them.
_OPTIONAL = {
    **{name: ~Q(**{name: ""}) for name in ("text_a", "text_b", *IMAGES, "warning")},
    "strokes": Q(strokes__isnull=False),
    "slant": Q(slant__isnull=False),
    "skip_count": Q(skip_count__gt=0),
}


def label_rows(question: Question, run: Run) -> Iterator[pd.DataFrame]:
    campaign, found = question.campaign, results.item_results(run)
    is_stale = bool(results.stale_because(question, run))
    gold = sql.frame(question.gold.all(), ["item_id", "label"]).set_index("item_id")["label"]
    counts = campaign.items.aggregate(
        **{f"with_{name}": Count("pk", filter=has) for name, has in _OPTIONAL.items()}
    )
    optional = [name for name in _OPTIONAL if counts[f"with_{name}"]]
    fields = ["id", "task", "text", "is_hidden", "columns", *optional]
    size = _CHUNK_SKETCHES if "strokes" in optional else _CHUNK_ROWS
    for chunk in columns.chunks(campaign.items.order_by("pk"), fields, size):
        items = chunk.set_index("id")
        table = _verdicts(question, items, labels.described(found, items.index))
        table = columns.marked(campaign, table.assign(method=run.method, stale=is_stale))
        table["text"] = items["text"].astype("str")
        table = table.assign(**dict(_optional(items[name]) for name in optional))
        if len(gold):
            table["gold"] = columns.named(question.labels, gold.reindex(items.index))
        table["run"] = run.pk
        if campaign.item_columns:
            own = columns.spread(items["columns"], campaign.item_columns)
            table = columns.beside(table, own, "file")
        # Last, so that a script which reads columns by position finds the others in place.
        table["run"] = table.pop("run")
        yield table


def image_paths(stored: pd.Series) -> pd.Series:
    """Name images as the bundle does. A stored name ends in a digest of the image's bytes."""
    names = stored.astype("str").str.replace(r"^.*/", f"{IMAGE_FOLDER}/", regex=True)
    return names.mask(names == "")


def _verdicts(question: Question, items: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    is_hidden, codes = items["is_hidden"].astype(bool), list(enumerate(question.labels))
    shown = found.filter(regex="^(label$|label_from|probability|rating)").mask(
        is_hidden, axis="index"
    )
    counts = {f"votes_{label}": found[f"votes_{code}"].astype("int64") for code, label in codes}
    table = pd.DataFrame(
        {
            "task": items["task"].astype("str"),
            "label": columns.named(question.labels, shown["label"]),
            "probability": shown["probability"],
            **{f"probability_{label}": shown[f"probability_{code}"] for code, label in codes},
            **counts,
            "abstentions": found["abstentions"].astype("int64"),
            "status": found["status"].astype("str").mask(is_hidden, "hidden"),
        }
    )
    if results.FROM_VOTES in found:
        table[results.FROM_VOTES] = columns.named(question.labels, shown[results.FROM_VOTES])
    if question.is_scale:
        cast = table[list(counts)]
        table["mean_vote"] = cast @ values_of(question.labels) / cast.sum(axis="columns")
    return table.join(shown.filter(like="rating"))


def _optional(values: pd.Series) -> tuple[str, pd.Series]:
    match name := str(values.name):
        case "strokes":
            return name, pd.Series(columns.parsed(values), values.index, object)
        case "slant":
            return name, values.astype("float64")
        case "skip_count":
            return "skips", values.astype("int64")
    return name, image_paths(values) if name in IMAGES else values.astype("str")
