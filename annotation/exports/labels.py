"""One row for each item: its label, what the label rests on, and its content."""

from collections.abc import Iterator

import pandas as pd
from django.db.models import Count, Q

from annotation.exports import columns
from annotation.models import Campaign, Run
from annotation.queries import labels, results

IMAGE_FOLDER = "images"

_CHUNK_ROWS = 20_000
_CHUNK_SKETCHES = 500
_OPTIONAL = {
    "image": ~Q(image=""),
    "strokes": Q(strokes__isnull=False),
    "slant": Q(slant__isnull=False),
    "gold": Q(gold__isnull=False),
}


def label_table(campaign: Campaign, run: Run) -> Iterator[pd.DataFrame]:
    found = results.item_results(run)
    is_stale = bool(results.stale_because(campaign, run))
    counts = campaign.items.aggregate(
        **{f"with_{name}": Count("pk", filter=has) for name, has in _OPTIONAL.items()}
    )
    optional = [name for name in _OPTIONAL if counts[f"with_{name}"]]
    fields = ["id", "task", "text", "is_hidden", "columns", *optional]
    size = _CHUNK_SKETCHES if "strokes" in optional else _CHUNK_ROWS
    for chunk in columns.chunks(campaign.items.order_by("pk"), fields, size):
        items = chunk.set_index("id")
        table = _verdicts(campaign, items, labels.described(found, items.index))
        table = columns.marked(campaign, table.assign(method=run.method, stale=is_stale))
        table["text"] = items["text"].astype("str")
        table = table.assign(**{name: _optional(campaign, items[name]) for name in optional})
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


def _verdicts(campaign: Campaign, items: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    is_hidden = items["is_hidden"].astype(bool)
    shown = found[["label", "probability", "first_probability", "second_probability"]]
    shown = shown.mask(is_hidden, axis="index")
    counts = found[["first_votes", "second_votes", "abstentions"]].astype("int64")
    return pd.DataFrame(
        {
            "task": items["task"].astype("str"),
            "label": columns.label_names(campaign, shown["label"]),
            "probability": shown["probability"],
            f"probability_{campaign.first_label}": shown["first_probability"],
            f"probability_{campaign.second_label}": shown["second_probability"],
            f"votes_{campaign.first_label}": counts["first_votes"],
            f"votes_{campaign.second_label}": counts["second_votes"],
            "abstentions": counts["abstentions"],
            "status": found["status"].astype("str").mask(is_hidden, "hidden"),
        }
    )


def _optional(campaign: Campaign, values: pd.Series) -> pd.Series:
    match values.name:
        case "image":
            return image_paths(values)
        case "strokes":
            return pd.Series(columns.parsed(values), values.index, object)
        case "gold":
            return columns.label_names(campaign, values)
    return values.astype("float64")
