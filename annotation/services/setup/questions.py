"""Setting a campaign's questions, without changing what stored answers mean."""

from copy import copy
from itertools import count
from typing import Any

from django.core.exceptions import ValidationError

from annotation.models import Campaign, Import, Item, PredictionSet, Question, Vote, Worker
from annotation.models.question import MOST_QUESTIONS

FIELDS = (
    *("name", "wording", "labels", "is_ordered", "compares_pair"),
    *("preferred_label", "has_right_answer", "reason"),
)
# Settings of a campaign that stand for a field of its first question.
SHORTHANDS = {"question": "wording"} | {name: name for name in FIELDS[2:]}
# Stored votes would change their meaning if these did.
FIXED_BY_VOTES = ("labels", "compares_pair")
# Results depend on these.
GIVEN_TO_RUNS = (*FIXED_BY_VOTES, "is_ordered", "preferred_label", "has_right_answer")
IN_USE = "This cannot change once there are votes, gold or models' labels, or workers at work."
WAS_SHOWN = "This cannot change once workers have seen the labels, since it decides their order."

# A question as it was, if it is not new, and as it is to be.
Revision = tuple[Question | None, Question]


def settings_of(question: Question) -> dict[str, Any]:
    return {name: getattr(question, name) for name in FIELDS}


def revise(campaign: Campaign, stored: list[Question], settings: dict[str, Any]) -> list[Revision]:
    """Work out the questions as `settings` would leave them, checked but not saved.

    `questions` is the whole list. An entry revises the stored question of its name, or the one
    that it gives as `stored_name`, and a field that is left out stays. An error is filed under its
    shorthand, or under `questions` where the list was given.
    """
    by_name, revisions = {question.name: question for question in stored}, []
    for position, entry in enumerate(_entries(stored, settings)):
        before = by_name.pop(entry.pop("stored_name", entry["name"]), None)
        try:
            revisions.append((before, _revised(campaign, before, entry, position)))
        except ValidationError as error:
            raise _filed(error, position, as_list="questions" in settings) from None
    if problem := _problem_with_list(campaign, stored, revisions):
        raise ValidationError({"questions": problem})
    return revisions


def save(campaign: Campaign, revisions: list[Revision]) -> None:
    campaign.questions.exclude(pk__in=[after.pk for _, after in revisions if after.pk]).delete()
    for before, after in revisions:
        if before and before.pk and _changed(before, after, FIXED_BY_VOTES):
            # There are no votes, but runs may remain, and their tables have the old labels.
            after.runs.all().delete()
            after.chosen_method, after.chosen_parameters = "", {}
        elif before and before.is_scale != after.is_scale:
            # The result follows the question, whatever it was chosen with.
            chosen = after.chosen_parameters
            after.chosen_parameters = {name: chosen[name] for name in chosen if name != "ordered"}
        after.campaign = campaign
        after.save()


def results_differ(revisions: list[Revision]) -> bool:
    return any(not before or _changed(before, after, GIVEN_TO_RUNS) for before, after in revisions)


def label_after(before: Question, after: Question, label: str) -> str:
    """Follow a label that is renamed: the new labels replace those that are gone, in order."""
    gone = [old for old in before.labels if old not in after.labels]
    added = [new for new in after.labels if new not in before.labels]
    return added[gone.index(label)] if label in gone and len(gone) == len(added) else label


def is_in_use(question: Question) -> bool:
    campaign = question.campaign
    # An import that is under way has already turned its labels into positions.
    labelled = (Import.What.VOTES, Import.What.GOLD, Import.What.MODELS)
    uses = (
        question.gold.all(),
        campaign.workers.exclude(assignment=None),
        campaign.imports.filter(state=Import.State.RUNNING, what__in=labelled),
        Vote.with_staged.filter(campaign=campaign, question=question),
        PredictionSet.with_staged.filter(question=question, is_removed=False),
    )
    return any(rows.exists() for rows in uses)


def _was_shown(question: Question) -> bool:
    """Imported votes have no shown order, so they do not count."""
    campaign = question.campaign
    uses = (
        campaign.workers.exclude(assignment=None),
        campaign.votes.filter(question=question, shown_order__isnull=False),
    )
    return any(rows.exists() for rows in uses)


def lack_of_pairs(campaign: Campaign) -> str:
    """Say why the items cannot be compared as pairs, or nothing if they can."""
    singles = Item.with_staged.filter(campaign=campaign, text_a="", image_a="")
    if task := singles.values_list("task", flat=True).first():
        return (
            f"The item {task!r} is not a pair. "
            "A pair has the columns text_a and text_b, or image_a and image_b."
        )
    return ""


def _entries(stored: list[Question], settings: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a named entry for each question, with the shorthands in the first."""
    given = settings.get("questions", [{"name": question.name} for question in stored] or [{}])
    if not isinstance(given, list) or not all(isinstance(entry, dict) for entry in given):
        raise ValidationError({"questions": "This must be a list of objects."})
    if not 1 <= len(given) <= MOST_QUESTIONS:
        raise ValidationError({"questions": f"Give from 1 to {MOST_QUESTIONS} questions."})
    entries = [dict(entry) for entry in given]
    entries[0] |= {field: settings[name] for name, field in SHORTHANDS.items() if name in settings}
    for position, entry in enumerate(entries, 1):
        taken = [other.get(key) for other in entries for key in ("name", "stored_name")]
        free = (f"q{number}" for number in count(position) if f"q{number}" not in taken)
        entry["name"] = str(entry.get("name") or entry.get("stored_name") or next(free))
    return entries


def _revised(
    campaign: Campaign, before: Question | None, entry: dict[str, Any], position: int
) -> Question:
    question = copy(before) or Question(campaign=campaign)
    question.position = position
    for name, value in entry.items():
        if name not in FIELDS:
            raise ValidationError({name: "A question has no such setting."})
        setattr(question, name, value)
    # `clean` says what is wrong with labels that are given. Missing ones are named with the rest.
    question.clean_fields(exclude=["campaign", "labels"] if "labels" in entry else ["campaign"])
    # The labels are checked first, since the preferred one follows them.
    preferred, question.preferred_label = question.preferred_label, ""
    question.clean()
    if before:
        preferred = label_after(before, question, preferred)
    can_be_kept = len(question.labels) == 2 and preferred in question.labels
    if can_be_kept or "preferred_label" in entry:
        question.preferred_label = preferred
        question.clean()
    if campaign.pk:
        _fit_to_stored_rows(campaign, before, question)
    return question


def _fit_to_stored_rows(campaign: Campaign, before: Question | None, after: Question) -> None:
    if before and (changed := _changed(before, after, FIXED_BY_VOTES)) and is_in_use(before):
        raise ValidationError(dict.fromkeys(changed, IN_USE))
    if before and before.is_ordered != after.is_ordered and _was_shown(before):
        raise ValidationError({"is_ordered": WAS_SHOWN})
    starts_comparing = after.compares_pair and not (before and before.compares_pair)
    if starts_comparing and (problem := lack_of_pairs(campaign)):
        raise ValidationError({"compares_pair": problem})
    is_reworded = before is not None and before.wording != after.wording
    if before and is_reworded and Worker.with_staged.filter(campaign=campaign).exists():
        after.earlier_wordings = before.wordings


def _changed(before: Question, after: Question, fields: tuple[str, ...]) -> list[str]:
    return [name for name in fields if getattr(before, name) != getattr(after, name)]


def _filed(error: ValidationError, position: int, as_list: bool) -> ValidationError:
    problems = error.message_dict.items()
    if not as_list:
        return ValidationError({"question" if n == "wording" else n: t for n, t in problems})
    # The parameters let a form put each message beside its field.
    message = "Question %(number)s, %(field)s: %(problem)s"
    errors = [
        ValidationError(message, params={"number": position + 1, "field": name, "problem": text})
        for name, texts in problems
        for text in texts
    ]
    return ValidationError({"questions": errors})


def _problem_with_list(
    campaign: Campaign, stored: list[Question], revisions: list[Revision]
) -> str:
    names = [after.name for _, after in revisions]
    kept = {before.name: after.name for before, after in revisions if before}
    if len({name.casefold() for name in names}) < len(names):
        return "Each question needs a short name of its own."
    if any(old != new and new in kept for old, new in kept.items()):
        return "A question cannot take another's short name. Rename the other one first."
    for question in stored:
        if question.pk and kept.get(question.name) != question.name and is_in_use(question):
            return (
                f"The question {question.name!r} has votes, gold or models' labels, or workers "
                "at work, so it cannot be removed or renamed."
            )
    if campaign.join_count and names != [kept.get(question.name) for question in stored]:
        return "Questions cannot be added, removed or moved once a worker has joined."
    if campaign.is_studio and (len(revisions) > 1 or revisions[0][1].compares_pair):
        return "A studio asks one question, about one sketch."
    return ""
