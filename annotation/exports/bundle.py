"""A ZIP that Hugging Face `datasets` loads once unpacked, with all it takes to redo the labels."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aggregation.files import format_of, stream_table
from annotation.conf import private_files
from annotation.errors import Conflict
from annotation.exports import card, columns
from annotation.exports.labels import image_paths, label_table
from annotation.exports.votes import left_out, vote_table
from annotation.exports.workers import describing_run, worker_table
from annotation.models import Campaign, Run, SketchVersion
from annotation.queries import results, sql, votes

_IMAGES_AT_ONCE = 32
_IMAGE = pa.struct({"bytes": pa.binary(), "path": pa.string()})
# How `datasets` is told that a column holds images.
_IMAGE_FEATURE = {"huggingface": json.dumps({"info": {"features": {"image": {"_type": "Image"}}}})}


def stream(campaign: Campaign, run: Run, *, identify: bool) -> Iterator[bytes]:
    """Build the whole archive on disk, then yield it."""
    _refuse_if_stale(campaign, run)
    with tempfile.TemporaryFile() as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            _fill(archive, campaign, run, identify)
        _refuse_if_stale(campaign, run)
        file.seek(0)
        yield from iter(lambda: file.read(1 << 20), b"")


def _refuse_if_stale(campaign: Campaign, run: Run) -> None:
    campaign.refresh_from_db()
    if changed := results.stale_because(campaign, run):
        raise Conflict(
            f"The {' and '.join(changed)} changed after these labels were computed, so a bundle "
            "could not reproduce them. Refresh the results first."
        )


def _fill(archive: ZipFile, campaign: Campaign, run: Run, identify: bool) -> None:
    shown = campaign.items.filter(is_hidden=False)
    stored = sql.frame(shown.exclude(image=""), ["image"])["image"]
    paths = map(Path, map(private_files().path, stored))
    images = dict(zip(image_paths(stored), paths, strict=True))
    _add_dataset(archive, _visible_labels(campaign, run), images)
    _add_table(archive, "labels.csv", _visible_labels(campaign, run))

    uncounted = left_out(campaign)
    _add_table(archive, "votes.csv", vote_table(campaign, identify=identify, only=~uncounted))
    if run.excluded_workers or campaign.items.filter(is_hidden=True).exists():
        table = vote_table(campaign, identify=identify, only=uncounted)
        _add_table(archive, "left_out.csv", table)
    if run.summary["gold"]:
        gold = sql.frame(
            votes.gold_items(campaign).filter(gold_is_held_out=False), ["task", "gold"]
        )
        gold["label"] = columns.label_names(campaign, gold.pop("gold"))
        _add_table(archive, "gold.csv", [gold])
    describing = describing_run(campaign)
    if describing and results.stale_because(campaign, describing):
        describing = None
    described = worker_table(campaign, describing, identify=identify)
    _add_table(archive, "workers.csv", described)
    if campaign.is_studio:
        _add_table(archive, "sketch_versions.jsonl", _seen_sketches(campaign))
    for name, path in images.items():
        archive.write(path, name, ZIP_STORED)
    archive.writestr("README.md", card.write(campaign, run, archive.namelist(), identify=identify))


def _visible_labels(campaign: Campaign, run: Run) -> Iterator[pd.DataFrame]:
    return (table[table["status"] != "hidden"] for table in label_table(campaign, run))


def _seen_sketches(campaign: Campaign) -> Iterator[pd.DataFrame]:
    versions = SketchVersion.objects.filter(item__campaign=campaign, item__is_hidden=False)
    fields = ["item__task", "version", "strokes"]
    for rows in sql.frames(versions.order_by("item", "version"), fields, 500):
        rows["strokes"] = pd.Series(columns.parsed(rows["strokes"]), dtype=object)
        yield rows.set_axis(["task", "sketch_version", "strokes"], axis="columns")


def _add_table(archive: ZipFile, name: str, table: Iterable[pd.DataFrame]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        member.writelines(stream_table(table, format_of(name)))


def _add_dataset(archive: ZipFile, table: Iterable[pd.DataFrame], images: dict[str, Path]) -> None:
    """Add the labels as Parquet. `datasets` finds images only if their bytes are in the table."""
    if not images:
        return _add_table(archive, card.DATASET, table)
    with tempfile.TemporaryFile() as plain:
        plain.writelines(stream_table(table, "parquet"))
        source = pq.ParquetFile(plain)
        place = source.schema_arrow.get_field_index("image")
        schema = source.schema_arrow.set(place, pa.field("image", _IMAGE))
        with (
            archive.open(card.DATASET, "w", force_zip64=True) as member,
            pq.ParquetWriter(member, schema.with_metadata(_IMAGE_FEATURE)) as writer,
        ):
            for batch in source.iter_batches(_IMAGES_AT_ONCE):
                cells = [
                    {"bytes": images[name].read_bytes(), "path": name} if name else None
                    for name in batch["image"].to_pylist()
                ]
                writer.write_batch(batch.set_column(place, "image", pa.array(cells, _IMAGE)))
    return None
