"""What a Celery worker does with a run: read the votes, call `aggregation`, publish."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.db.models.functions import Now

import aggregation
from annotation.errors import InputError
from annotation.models import ExplanationChunk, Question, Result, Run
from annotation.queries.reviewing import comparison, labels, results, votes
from annotation.queries.reviewing.adaptive import Marks
from annotation.queries.reviewing.inputs import Fingerprint, Inputs
from annotation.queries.reviewing.votes import NO_LABEL
from annotation.services.background.jobs import Attempt
from annotation.services.locking import writing
from annotation.services.reviewing import auditing, explaining, groups, planning
from annotation.services.reviewing.naming import FitInOrderOfNames
from annotation.services.reviewing.runs import estimator_for, locked_question
from annotation.signals import results_ready

SUGGESTED_CHECKS = 20
LABELHUB_VERSION = version("labelhub")


@dataclass(frozen=True)
class Given:
    """What every analysis starts from."""

    attempt: Attempt[Run]
    question: Question
    votes: pd.DataFrame
    gold: pd.Series
    fingerprint: Fingerprint
    # The further arguments of the method's `fit`.
    hints: dict[str, Any]


@dataclass
class Findings:
    summary: dict[str, Any]
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    workers: pd.DataFrame = field(default_factory=pd.DataFrame)
    baseline: pd.DataFrame | None = None
    explanation: list[ExplanationChunk] = field(default_factory=list)


def perform(attempt: Attempt[Run]) -> None:
    run, given = attempt.job, _read(attempt)
    findings = ANALYSES[run.kind](given)
    result = Result(
        run=run,
        items=_parquet(findings.items),
        workers=_parquet(findings.workers),
        baseline=None if findings.baseline is None else _parquet(findings.baseline),
    )
    with writing():
        attempt.succeed(
            summary=findings.summary,
            excluded_workers=sorted({*given.fingerprint["exclusions"], *run.without_workers}),
            fingerprint=given.fingerprint,
            labelhub_version=LABELHUB_VERSION,
            edition=Run.EDITION,
        )
        result.save(force_insert=True)
        ExplanationChunk.objects.bulk_create(findings.explanation)
        if run.kind == Run.Kind.LABELS:
            run.refresh_from_db()
            transaction.on_commit(lambda: results_ready.send_robust(Run, run=run))


def _read(attempt: Attempt[Run]) -> Given:
    run = attempt.job
    # The lock waits for any change that is counting on this run to see it.
    with locked_question(run.question) as question:
        # A refresh that is retried reads newer votes than those asked for after it.
        question.runs.filter(pk=run.pk, adopted_at__isnull=False).update(adopted_at=Now())
    inputs = Inputs(question)
    table = votes.vote_table(question, inputs.exclusions)
    table = Marks(question.campaign).added_to(table)
    # The votes' checksum is of the very rows that were read. The rest is noted before it is
    # read, so that a change in between makes the run stale, not wrong.
    fingerprint = inputs.fingerprint(run, votes.checksum_of_table(table))
    gold = votes.gold_labels(question) if run.uses_gold else pd.Series(dtype="str")
    return Given(attempt, question, _with_votes(table), gold, fingerprint, inputs.hints(run.method))


def _label(given: Given) -> Findings:
    model = _fit(given, given.votes)
    findings = _describe(given, given.votes, model)
    findings.explanation = explaining.chunks(given.attempt.job, model.explain())
    return findings


def _preview(given: Given) -> Findings:
    """Label the same votes without the run's workers and with them."""
    run = given.attempt.job
    rest = _with_votes(given.votes[~given.votes["worker"].isin(run.without_workers)])
    if twins := comparison.twins(run, given.fingerprint):
        findings = _describe(given, rest, _fit(given, rest))
        findings.baseline = results.item_results(twins[0])
    else:
        findings = _describe(given, rest, _fit(given, rest, span=(0, 0.5)))
        with_them = _fit(given, given.votes, span=(0.5, 1))
        findings.baseline = _describe(given, given.votes, with_them).items
    return findings


def _fit(given: Given, table: pd.DataFrame, span: tuple[float, float] = (0, 1)) -> Any:
    def report(done: float) -> None:
        given.attempt.report(span[0] + done * (span[1] - span[0]))

    run, gold = given.attempt.job, given.gold[given.gold.index.isin(table["task"])]
    model = estimator_for(given.question, run.method, run.parameters, progress=report)
    if given.hints:
        # An item with no votes still has a text or a model's label for its gold label to check.
        known = given.gold if len(given.gold) else None
        return FitInOrderOfNames(run.campaign, model, votes=table, gold=known, **given.hints)
    return model.fit(table, gold=gold if len(gold) else None)


def _describe(given: Given, table: pd.DataFrame, model: Any) -> Findings:
    question, names = given.question, pd.Index(given.question.labels)
    # No text or model alone labels an item, but a gold label holds on one that nobody answered.
    answered = model.labels_.index[model.labels_.index.isin(table["task"])]
    unanswered = given.gold[~given.gold.index.isin(answered)]
    codes = names.get_indexer(pd.Index(unanswered))
    items = _vote_counts(table, answered.append(unanswered.index))
    items["label"] = np.r_[names.get_indexer(model.labels_.loc[answered]), codes].astype(np.int8)
    probabilities = np.r_[model.probas_.loc[answered, names], np.eye(len(names))[codes]]
    items[results.by_label("probability", len(names))] = probabilities
    items["checked"] = items.index.isin(given.gold.index)
    if given.hints:
        alone = names.get_indexer(model.items_.loc[answered, results.FROM_VOTES])
        items[results.FROM_VOTES] = np.r_[alone, codes].astype(np.int8)
        items.loc[~(items["checked"] | (labels.described(items)["votes"] > 0)), "label"] = NO_LABEL
    workers = model.vote_weights_[question.labels].set_axis(
        results.by_label("weight", len(names)), axis="columns"
    )
    summary = {
        "text": model.summary_,
        "converged": bool(model.converged_),
        "votes": int(table["label"].count()),
        "abstentions": int(table["label"].isna().sum()),
        "items": len(answered),
        "workers": len(workers),
        "label_counts": [int((items["label"] == code).sum()) for code in range(len(names))],
        "ties": int((labels.described(items)["status"] == labels.TIED).sum()),
        "gold": len(given.gold),
        "texts": len(given.hints.get("texts", ())),
        "models": [*given.hints["predictions"]["worker"].cat.categories]
        if "predictions" in given.hints
        else [],
        # As the method had them, with its defaults and the question's preferred label.
        "parameters": {name: getattr(model, name) for name in model.parameters()},
    }
    if hasattr(model, "suggest_gold"):
        # Checking an item would spend its held-out gold label.
        unknown = items.index.difference(votes.gold_labels(question, with_held_out=True).index)
        suggested = model.suggest_gold(SUGGESTED_CHECKS, among=unknown)
        summary["suggested_checks"] = [int(pk) for pk in suggested]
    return Findings(summary, _beside(items, model.items_), _beside(workers, model.workers_))


def _diagnose(given: Given) -> Findings:
    question, campaign = given.question, given.question.campaign
    leanings, slants = votes.stated_leanings(campaign), votes.stated_slants(campaign)
    diagnosis = aggregation.diagnose(
        given.votes,
        labels=question.labels,
        ordered=question.is_scale,
        preferred_label=question.preferred_label or None,
        leanings=leanings if len(leanings) else None,
        slants=slants if len(slants) else None,
        question_of_taste=not question.has_right_answer,
        progress=given.attempt.report,
    )
    return Findings(asdict(diagnosis.campaign), workers=diagnosis.workers)


def _evaluate(given: Given) -> Findings:
    from aggregation.evaluation import evaluate  # An optional extra.

    question, campaign = given.question, given.question.campaign
    # The text of a pair is only its prompt.
    singles = campaign.items.filter(text_a="", image_a="")
    contents = {
        pk: strokes or text
        for pk, strokes, text in singles.values_list("pk", "strokes", "text").iterator()
        if strokes or text
    }
    if not contents:
        raise InputError("The evaluation learns from texts or sketches, and the items have none.")
    by_method = {
        method: results.labels_from_votes(run).map(dict(enumerate(question.labels)))
        for method, run in results.runs_by_method(question).items()
    }
    truth = votes.gold_labels(question, with_held_out=True)
    scores = evaluate(
        pd.Series(contents), by_method, truth if len(truth) else None, progress=given.attempt.report
    )
    return Findings(
        {"scores": scores.astype(object).where(scores.notna(), None).to_dict("records")}
    )


def _compare_groups(given: Given) -> Findings:
    return Findings(*groups.compare(given.attempt, given.question, given.votes))


def _audit(given: Given) -> Findings:
    sets = given.fingerprint["models"]
    return Findings(auditing.audit(given.attempt, given.question, given.votes, sets))


def _plan(given: Given) -> Findings:
    return Findings(planning.plan(given.attempt, given.question, given.votes))


def _with_votes(table: pd.DataFrame) -> pd.DataFrame:
    if table["label"].isna().all():
        raise InputError("There are no votes to analyse.")
    return table


def _parquet(table: pd.DataFrame) -> bytes:
    return table.sort_index().to_parquet()


def _vote_counts(table: pd.DataFrame, items: pd.Index) -> pd.DataFrame:
    # Abstentions have code -1, which wraps round to the last column.
    columns = [*results.by_label("votes", len(table["label"].cat.categories)), "abstentions"]
    size, codes = len(columns), table["label"].cat.codes.to_numpy()
    cells = items.get_indexer(pd.Index(table["task"])) * size + codes % size
    counts = np.bincount(cells, minlength=size * len(items)).reshape(-1, size).astype(np.int32)
    return pd.DataFrame(counts, items, columns)


def _beside(ours: pd.DataFrame, learned: pd.DataFrame) -> pd.DataFrame:
    return ours.join(learned.drop(columns=ours.columns, errors="ignore"))


ANALYSES: dict[str, Callable[[Given], Findings]] = {
    Run.Kind.LABELS: _label,
    Run.Kind.PREVIEW: _preview,
    Run.Kind.DIAGNOSTICS: _diagnose,
    Run.Kind.EVALUATION: _evaluate,
    Run.Kind.GROUPS: _compare_groups,
    Run.Kind.PLAN: _plan,
    Run.Kind.AUDIT: _audit,
}
