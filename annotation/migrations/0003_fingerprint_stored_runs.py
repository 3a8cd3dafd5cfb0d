"""Give the runs of 0.1.0 the fingerprints that their version counters stood for.

This repeats the checksums of its day, since a migration must not follow later changes to them.
"""

from collections.abc import Callable
from typing import Any

from django.db import migrations
from django.db.models import BigIntegerField, F, Max, OuterRef, Q, Subquery, Sum, Value
from django.db.models.functions import Cast, Coalesce

PRIME = 2**31 - 1


def checksum(*columns: Any) -> Sum:
    first, second, third = (Cast(one, BigIntegerField()) for one in (*columns, Value(0))[:3])
    mixed = (first * 506_952_113 + second * 324_508_639 + third * 179_424_673) % PRIME
    return Sum(mixed * mixed % PRIME, default=0, output_field=BigIntegerField())


def total(rows: Any, aggregate: Sum) -> int:
    return rows.aggregate(total=aggregate)["total"]


OF_VOTES = checksum("item", "worker", Coalesce("label", -1) + 1)


class Stored:
    """One campaign's rows, less those that an import has staged."""

    def __init__(self, campaign: Any) -> None:
        staged = campaign.imports.filter(is_published=False).values("pk")
        self.campaign = campaign
        self.votes = campaign.votes.exclude(batch__in=staged)
        self.items = campaign.items.exclude(batch__in=staged)
        self.workers = campaign.workers.exclude(batch__in=staged)
        self.labelled = campaign.runs.filter(kind="labels", state="succeeded")

    def store_checksums(self) -> None:
        own = self.votes.model.objects.filter(worker=OuterRef("pk"))
        own = own.exclude(batch__in=self.campaign.imports.filter(is_published=False).values("pk"))
        sums = Subquery(own.values("worker").annotate(total=OF_VOTES).values("total"))
        self.workers.update(votes_checksum=Coalesce(sums, 0))
        self.campaign.slants_checksum = self.positions(self.items, "slant")
        self.campaign.save(update_fields=["slants_checksum"])

    def keep_the_result(self) -> None:
        """Each method's newest run was shown, and a refresh kept the parameters of the result."""
        campaign = self.campaign
        campaign.runs.filter(kind="labels").update(adopted_at=F("created_at"))
        method = "auto" if campaign.has_right_answer else "dla"
        result = self.labelled.filter(method=method).order_by("pk").last()
        if result and result.parameters:
            campaign.chosen_method, campaign.chosen_parameters = method, result.parameters
            campaign.save(update_fields=["chosen_method", "chosen_parameters"])

    def fingerprint(self, run: Any) -> dict[str, Any]:
        campaign = self.campaign

        def if_unchanged(counter: str, read: Callable[[], int]) -> int | str:
            version = getattr(run, counter)
            return read() if version == getattr(campaign, counter) else f"version {version}"

        excluded = sorted(set(run.excluded_workers) - set(run.without_workers))
        if run.exclusions_version == campaign.exclusions_version:
            standing = self.workers.filter(exclusions__isnull=False, exclusions__undone_at=None)
            excluded = sorted(standing.values_list("pk", flat=True))
        read: dict[str, Any] = {
            "votes": if_unchanged("votes_version", lambda: self.counted(excluded))
        }
        if run.uses_gold:
            read["gold"] = if_unchanged("gold_version", lambda: self.gold(held_out=False))
        read["exclusions"] = excluded
        used = run.summary.get("parameters", {})
        if run.kind == "diagnostics":
            read["settings"] = [campaign.preferred_label, campaign.has_right_answer]
            read["leanings"] = self.positions(self.workers, "leaning")
            read["slants"] = campaign.slants_checksum
        elif run.kind == "evaluation":
            read["held-out gold"] = if_unchanged("gold_version", lambda: self.gold(held_out=True))
            contents = self.items.filter(~Q(text="") | Q(strokes__isnull=False))
            read["items"] = [contents.count(), total(contents, Sum("version", default=0))]
            newest = self.labelled.order_by().values("method").annotate(newest=Max("pk"))
            read["runs"] = sorted(row["newest"] for row in newest)
        elif "preferred_label" in used and not run.parameters.get("preferred_label"):
            read["settings"] = [used["preferred_label"] or ""]
        return read

    def counted(self, excluded: list[int]) -> int:
        of_workers = Sum("votes_checksum", default=0)
        hidden = self.votes.filter(item__in=self.items.filter(is_hidden=True))
        counted = total(self.workers.exclude(pk__in=excluded), of_workers)
        return counted - total(hidden.exclude(worker__in=excluded), OF_VOTES)

    def gold(self, held_out: bool) -> int:
        items = self.items.filter(gold__isnull=False, gold_is_held_out=held_out, is_hidden=False)
        return total(items, checksum("pk", "gold"))

    def positions(self, rows: Any, field: str) -> int:
        return total(rows.filter(**{f"{field}__isnull": False}), checksum("pk", F(field) * 10**9))

    def keep_baseline(self, preview: Any) -> None:
        """A what-if was compared with a run that differed from it only in its workers."""
        same = ["method", "parameters", "uses_gold"]
        same += ["votes_version", "gold_version", "exclusions_version"]
        if twin := self.labelled.filter(**{name: getattr(preview, name) for name in same}).first():
            preview.result.baseline = twin.result.items
            preview.result.save(update_fields=["baseline"])


def fingerprint_runs(apps: Any, schema_editor: Any) -> None:
    for campaign in apps.get_model("labelhub", "Campaign").objects.all():
        stored = Stored(campaign)
        stored.store_checksums()
        stored.keep_the_result()
        for run in campaign.runs.filter(state="succeeded"):
            run.fingerprint, run.edition = stored.fingerprint(run), 1
            run.save(update_fields=["fingerprint", "edition"])
            if run.kind == "preview":
                stored.keep_baseline(run)


class Migration(migrations.Migration):
    dependencies = [("labelhub", "0002_chosen_result")]

    operations = [migrations.RunPython(fingerprint_runs)]
