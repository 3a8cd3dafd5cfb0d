"""The bundle's dataset card. Whatever a user typed is escaped, or set in a code block."""

import csv
import io
import re
import shlex
from collections.abc import Mapping
from typing import Any

from django.db.models import Count, F, QuerySet, Sum

import aggregation
from annotation.exports.labels import IMAGE_FOLDER
from annotation.exports.votes import left_out
from annotation.models import Campaign, Question, Run, Vote, outcomes
from annotation.queries.collecting import balance
from annotation.queries.collecting.savings import savings
from annotation.queries.reviewing import comparison, labels, predictions, results, votes
from annotation.queries.reviewing.position_bias import position_bias

DATASET = "data/train.parquet"

_OLDEST_WORDING = F("wording").asc(nulls_first=True)
_FILES = {
    DATASET: "The items and their labels, as `datasets.load_dataset(FOLDER)` loads them.",
    "labels.csv": "The same table as plain text.",
    "votes.csv": "The votes that were counted. An empty label is an abstention.",
    "left_out.csv": "Votes that were not counted: by excluded workers, or on hidden sketches.",
    "gold.csv": "The known labels that the method was given.",
    "models.csv": "Models' labels. These rows are model-labelled, and `worker` is the model.",
    "workers.csv": "How each worker voted.",
    "sketch_versions.jsonl": "Each sketch as it stood when someone looked at it.",
    f"{IMAGE_FOLDER}/": "The images, as files.",
}


def write(question: Question, run: Run, files: list[str], *, identify: bool) -> str:
    campaign = question.campaign
    diagnostics = results.latest_of_kind(question, Run.Kind.DIAGNOSTICS)
    is_current = diagnostics and not results.stale_because(question, diagnostics)
    findings = diagnostics.summary if diagnostics and is_current else {}
    sections = {
        "Bias and agreement": [*_findings(findings), *_intervals(question, findings)],
        "Question": _question(question),
        "What workers saw": _presentation(question),
        "Crowd": [*_crowd(campaign, run), _budget(campaign), _quotas(campaign)],
        "Method": _method(question, run),
        "Against majority vote": _against_majority(question, run),
        "Models": _models(question, run),
        "Exclusions": _exclusions(campaign, run),
        "Caveats": [_list(_caveats(question, run, findings, identify))],
        "Files": [_list(_contents(files))],
        "Reproducing the labels": [
            f"In this folder, with LabelHub {run.labelhub_version}:",
            _block(shlex.join(command(question, run)), "sh"),
        ],
    }
    blocks = [_header(campaign), f"# {_text(campaign.title)}"]
    if campaign.is_simulated:
        blocks.append("**The votes are simulated. No person cast them.**")
    for title, paragraphs in sections.items():
        blocks += [f"## {title}", *filter(None, paragraphs)] if paragraphs else []
    return "\n\n".join(blocks) + "\n"


def command(question: Question, run: Run) -> list[str]:
    listed = io.StringIO()
    csv.writer(listed, lineterminator="").writerow(question.labels)
    words = ["labelhub", "aggregate", "votes.csv", "--method", run.method]
    words += ["--labels", listed.getvalue()]
    parameters = _parameters(run)
    if preferred := parameters.pop("preferred_label", None):
        words += ["--preferred-label", preferred]
    for name, value in parameters.items():
        words += ["--param", f"{name}={value}"]
    if run.summary["gold"]:
        words += ["--gold", "gold.csv"]
    if run.summary.get("texts"):
        words += ["--texts", "labels.csv"]
    if run.summary.get("models"):
        words += ["--predictions", "models.csv"]
    return [*words, "-o", "reproduced.csv"]


def _parameters(run: Run) -> dict[str, Any]:
    return {name: value for name, value in run.summary["parameters"].items() if value is not None}


def _header(campaign: Campaign) -> str:
    creators = "machine-generated" if campaign.is_simulated else "crowdsourced"
    return (
        f"---\nannotations_creators:\n- {creators}\ntags:\n- labelhub\nconfigs:\n"
        f"- config_name: default\n  data_files:\n  - split: train\n    path: {DATASET}\n---"
    )


def _question(question: Question) -> list[str]:
    campaign = question.campaign
    *most, last = map(_text, question.labels)
    others = ", ".join(f"`{other.name}`" for other in campaign.asked if other != question)
    sentences = {
        f"The labels are {', '.join(most)} and {last}.": True,
        "They are a scale, in that order.": question.is_scale,
        "The first favours side A of a pair, and the last side B.": question.compares_pair,
        "The question was set up as having a right answer.": question.has_right_answer,
        "It is a question of taste, with no right answer.": not question.has_right_answer,
        f"A written reason was {question.reason}.": question.reason != Question.Reason.NONE,
        f"This is the question `{question.name}`. The campaign also asked {others}, which "
        "can be exported apart.": bool(others),
    }
    paragraphs = [_block(question.wording), " ".join(_that_apply(sentences)), *_wordings(question)]
    if campaign.studio_prompt:
        paragraphs += ["Workers drew the sketches to this prompt:", _block(campaign.studio_prompt)]
    if campaign.instructions:
        paragraphs += ["The instructions:", _block(campaign.instructions)]
    return paragraphs


def _presentation(question: Question) -> list[str]:
    campaign = question.campaign
    if not campaign.workers.filter(joined_at__isnull=False).exists():
        return ["The votes were imported, so this was not recorded."]
    context = ", ".join(_text(field["name"]) for field in campaign.context_fields)
    skips = campaign.items.aggregate(skips=Sum("skip_count", default=0))["skips"]
    facts = {
        "The order of the labels was balanced across workers.": not question.compares_pair,
        "A scale was only ever reversed.": question.is_scale and not question.compares_pair,
        "The sides of a pair were drawn at random each time.": question.compares_pair,
        "`votes.csv` records what was shown, except for imported votes.": True,
        f"These columns were shown with each item: {context}.": bool(context),
        f"The content warning read: {_text(campaign.content_warning)}": campaign.content_warning,
        f"Skips at a content warning, which are not abstentions: {skips:,}.": skips,
    }
    return [_list(_that_apply(facts)), _position_bias(question)]


def _position_bias(question: Question) -> str:
    if (bias := position_bias(question, among=_counted(question))) is None:
        return ""
    return (
        f"The side shown first won {bias.share:.0%} of the {bias.votes:,} votes that preferred a "
        f"side (95% interval {bias.low:.0%} to {bias.high:.0%}, with the worker as the unit)."
    )


def _counted(question: Question) -> QuerySet[Vote]:
    return votes.answers(question).filter(~left_out(question.campaign))


def _wordings(question: Question) -> list[str]:
    if not question.earlier_wordings:
        return []
    counted = _counted(question).values_list("wording")
    paragraphs = [
        "**The wording of the question was changed.** `votes.csv` gives each answer's `wording`."
    ]
    for position, answers in counted.annotate(Count("pk")).order_by(_OLDEST_WORDING):
        when = "stored before wordings were recorded, when it last read"
        if position is not None:
            when = "given or imported while it read"
        paragraphs += [f"Answers {when} as follows: {answers:,}."]
        paragraphs += [_block(question.wordings[position or 0])]
    return paragraphs


def _crowd(campaign: Campaign, run: Run) -> list[str]:
    summary = run.summary
    sources = campaign.workers.order_by("source").values_list("source", flat=True).distinct()
    facts = [
        f"{'Simulated workers' if campaign.is_simulated else 'Workers'}: {summary['workers']:,}",
        f"Recruitment platform: {_text(', '.join(sources))}",
        f"Items with answers: {summary['items']:,}",
        f"Votes: {summary['votes']:,} ({summary['votes'] / summary['items']:.1f} per item)",
        f"Abstentions: {summary['abstentions']:,}",
    ]
    return [_list(facts)]


def _quotas(campaign: Campaign) -> str:
    return _text(balance.in_words(found)) if (found := balance.balance(campaign)) else ""


def _method(question: Question, run: Run) -> list[str]:
    method = aggregation.METHODS[run.method]
    parameters = ", ".join(f"{name} = {value}" for name, value in _parameters(run).items())
    counts = zip(question.labels, run.summary["label_counts"], strict=True)
    facts = [
        f"Run: {run.pk}"
        + ("" if run == results.result(question) else ", which is not the campaign's result"),
        f"Parameters: {_text(parameters) or 'none'}",
        f"Gold labels given: {run.summary['gold']:,}",
        *(f"Labelled {_text(label)}: {count:,}" for label, count in counts),
        f"Tied, and so without a label: {run.summary['ties']:,}",
    ]
    introduction = f"{method.title} (`{run.method}`). {method.description}"
    return [introduction, _text(run.summary["text"]), _use_of_text(run), _list(facts)]


def _use_of_text(run: Run) -> str:
    if not run.summary.get("texts"):
        return "The items' text did not inform the labels."
    return (
        "**The items' text informed `label` and the probabilities.** `label_from_votes` is the "
        f"label from the votes alone. Items where the two differ: {_differing(run):,}. Test a "
        "text classifier against `label_from_votes`, since `label` would flatter it."
    )


def _models(question: Question, run: Run) -> list[str]:
    if not (models := predictions.counted(predictions.annotators(question))):
        return []
    use = "The models' labels did not inform the labels."
    if run.summary.get("models"):
        use = (
            "**The models' labels informed `label` and the probabilities.** `label_from_votes` is "
            f"the label from the votes alone. Items where the two differ: {_differing(run):,}. "
            "Test a model against `label_from_votes`, since `label` would flatter it."
        )
    paragraphs = [f"These models also labelled items. None is counted as a worker or a vote. {use}"]
    for model in models:
        version = f"version {_text(model.version)}" if model.version else "version not recorded"
        prompt = "Its prompt:" if model.prompt else "Its prompt was not recorded."
        paragraphs += [f"Model {_text(model.name)}, {version}. Labels: {model.labels:,}. {prompt}"]
        paragraphs += [model.prompt and _block(model.prompt)]
    return paragraphs


def _differing(run: Run) -> int:
    table = results.item_results(run)
    return int((table["label"] != table[results.FROM_VOTES]).sum())


def _budget(campaign: Campaign) -> str:
    if (budget := savings(campaign)) is None:
        return ""
    stop = budget.stop_confidence
    return (
        f"The campaign had a budget of {budget.total:,} votes, and spent {budget.spent:,}. Items "
        f"whose labels were less sure got more, from {budget.fewest_votes:,} to "
        f"{budget.most_votes:,} each, so the plain agreement of all the votes is too low."
    ) + (f" An item got no more once its label had a probability of {stop:g}." if stop else "")


def _exclusions(campaign: Campaign, run: Run) -> list[str]:
    hidden = campaign.items.filter(is_hidden=True).count()
    return [
        f"Workers excluded: {len(run.excluded_workers):,}. They are marked in `workers.csv`, and "
        "their votes are in `left_out.csv`. The reasons are withheld, as they may name people."
        if run.excluded_workers
        else "No worker was excluded.",
        _failed_checks(campaign, run),
        f"Sketches hidden by the researchers, and left out: {hidden:,}." if hidden else "",
    ]


def _failed_checks(campaign: Campaign, run: Run) -> str:
    stopped = campaign.workers.filter(submissions__outcome=outcomes.FAILED_CHECKS)
    ids, limit = set(stopped.values_list("pk", flat=True)), campaign.failures_to_exit
    sentences = []
    if limit and campaign.attention_checks:
        sentences.append(f"Failed attention checks that end a worker's task: {limit}.")
    if ids or sentences:
        excluded = len(ids.intersection(run.excluded_workers))
        sentences.append(
            f"Workers stopped for failed checks: {len(ids):,}, of whom excluded: {excluded:,}."
        )
    return " ".join(sentences)


def _findings(findings: dict[str, Any]) -> list[str]:
    if not findings:
        return ["They have not been measured on these votes."]
    copies = [
        f"Copy group {group['group']} in `workers.csv`: {_text(group['evidence'])}"
        for group in findings.get("copy_groups", [])
    ]
    return [_text(findings["two_sides_note"]), _text(findings["agreement_note"]), _list(copies)]


def _intervals(question: Question, findings: dict[str, Any]) -> list[str]:
    shares = zip(question.labels, results.vote_shares(question, findings), strict=False)
    if not (facts := [f"Votes for {_text(label)}: {share:.1%}" for label, share in shares]):
        return []
    if question.is_scale and (nominal := findings["nominal_agreement_interval"]):
        facts.insert(0, f"Nominal alpha: {aggregation.Interval(**nominal):z.2f}")
    return [_list(facts), "These intervals allow for other items and another crowd."]


def _against_majority(question: Question, run: Run) -> list[str]:
    table = labels.run_labels(run)
    tests = comparison.against_majority(question, table[~table["checked"]]).tests
    measures = {"Accuracy on gold that the method was not given": tests.accuracy}
    measures |= {f"Items labelled {_text(label)}": test for label, test in tests.shares.items()}
    facts = [
        f"{name}: {test.after:.1%}. Majority vote gives {test.before.value:.1%}, and the change "
        f"of {test} {'is real' if test.is_real else 'could be chance'}."
        for name, test in measures.items()
        if test
    ]
    scored = f"Gold labels: {tests.accuracy.items:,}. " if tests.accuracy else ""
    unit = f"The unit is the item, and checked items are left out. {scored}The tests are paired."
    return [_list(facts), unit] if facts else ["Every item was checked."]


def _caveats(question: Question, run: Run, findings: dict[str, Any], identify: bool) -> list[str]:
    method = aggregation.METHODS[run.method]
    groups = len(findings.get("worker_groups", []))
    caveats = {
        "The labels are estimates from one crowd's votes. Another crowd may differ.": True,
        "This method's `probability` is a share of the votes or of their weight, and is not "
        "calibrated.": not method.scores_are_logs,
        _text(findings.get("dla_note", "")): issubclass(method, aggregation.DLA) and bool(findings),
        "The fit had not settled when it stopped.": not run.summary["converged"],
        "Items whose `status` is `checked` have a label from the researchers, not from the "
        "crowd.": bool(run.summary["gold"]),
        f"The workers fall into {groups:,} groups that share no item, so biases cannot be "
        "compared between them.": groups > 1,
        "The campaign was not closed when this was exported.": question.campaign.state != "closed",
        "A worker's `side` is inferred from their votes alone. It is not their "
        "politics.": findings.get("sides_inferred", False),
        "`rating` is the mean that an item would get from the whole crowd, with a 90% interval. "
        "`mean_vote` is that of its own votes.": run.summary["parameters"].get("ordered"),
        "Written reasons are as the workers typed them. Read them before you publish "
        "them.": question.reason != Question.Reason.NONE,
        "**These files identify workers and hold their survey answers. Do not publish them.**"
        if identify
        else "Workers go by pseudonyms, and their survey answers are left out.": True,
    }
    return _that_apply(caveats)


def _contents(files: list[str]) -> list[str]:
    return [
        f"`{name}`: {about}"
        for name, about in _FILES.items()
        if any(file.startswith(name) for file in files)
    ]


def _that_apply(sentences: Mapping[str, object]) -> list[str]:
    return [sentence for sentence, applies in sentences.items() if applies]


def _list(entries: list[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#|~&$]", r"\\\g<0>", " ".join(text.split()))


def _block(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
