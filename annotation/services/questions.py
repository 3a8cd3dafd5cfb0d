"""Setting a campaign's questions, without changing what stored answers mean."""

from copy import deepcopy
from typing import Any

from django.core.exceptions import ValidationError

from annotation.models import Campaign, Question, Worker
from annotation.models.question import MOST_QUESTIONS

FIELDS = (
    *("name", "wording", "labels", "is_ordered", "compares_pair"),
    *("preferred_label", "has_right_answer", "reason"),
)
# Settings of a campaign that stand for a field of its first question.
SHORTHANDS = {"question": "wording"} | {name: name for name in FIELDS[2:]}
# Stored votes would change their meaning if these did.
FIXED_BY_VOTES = ("labels", "is_ordered", "compares_pair")
# Results depend on these.
GIVEN_TO_RUNS = ("preferred_label", "has_right_answer")
IN_USE = "This cannot change once there are votes, gold labels or workers at work."


def settings_of(question: Question) -> dict[str, Any]:
    return {name: getattr(question, name) for name in FIELDS}


def revised(campaign: Campaign, stored: list[Question], settings: dict[str, Any]) -> list[Question]:
    """Return the questions as `settings` would leave them, checked but not saved.

    `questions` is the whole list, matched to the stored ones by name, and a field that is left out
    stays. An error is filed under its shorthand, or under `questions` where the list was given.
    """
    entries = [dict(entry) for entry in settings.get("questions", ())]
    if "questions" not in settings:
        entries = [{"name": question.name} for question in stored] or [{}]
    if not 1 <= len(entries) <= MOST_QUESTIONS:
        raise ValidationError({"questions": f"Give from 1 to {MOST_QUESTIONS} questions."})
    entries[0] |= {field: settings[name] for name, field in SHORTHANDS.items() if name in settings}
    by_name, questions = {question.name: question for question in stored}, []
    for position, entry in enumerate(entries):
        entry["name"] = entry.get("name") or f"q{position + 1}"
        try:
            questions.append(_revise(campaign, by_name.get(entry["name"]), entry, position))
        except ValidationError as error:
            raise _filed(error, position, as_list="questions" in settings) from None
    _check_together(campaign, stored, questions)
    return questions


def save(campaign: Campaign, questions: list[Question]) -> None:
    campaign.questions.exclude(name__in=[question.name for question in questions]).delete()
    for question in questions:
        question.campaign = campaign
        question.save()
    campaign.asked = questions


def renamed_labels(before: Question, after: Question) -> dict[str, str]:
    """Pair each label that is gone with the one that took its place."""
    if len(before.labels) != len(after.labels):
        return {}
    pairs = zip(before.labels, after.labels, strict=True)
    return {old: new for old, new in pairs if old not in after.labels}


def results_differ(stored: list[Question], questions: list[Question]) -> bool:
    before, after = (
        {one.pk: [getattr(one, name) for name in GIVEN_TO_RUNS] for one in each}
        for each in (stored, questions)
    )
    return before != after


def is_in_use(question: Question) -> bool:
    at_work = question.campaign.workers.exclude(assignment=None)
    votes = question.campaign.votes.filter(question=question)
    return question.gold.exists() or votes.exists() or at_work.exists()


def _revise(
    campaign: Campaign, stored: Question | None, entry: dict[str, Any], position: int
) -> Question:
    question = deepcopy(stored) or Question(campaign=campaign)
    question.position = position
    for name, value in entry.items():
        if name not in FIELDS:
            raise ValidationError({"name": f"A question has no setting {name!r}."})
        setattr(question, name, value)
    question.clean_fields(exclude=["campaign"])
    if stored:
        preferred = question.preferred_label
        question.preferred_label = renamed_labels(stored, question).get(preferred, preferred)
    question.clean()
    if stored is None or stored.pk is None:
        return question
    changed = [name for name in FIXED_BY_VOTES if getattr(stored, name) != getattr(question, name)]
    if changed and is_in_use(stored):
        raise ValidationError(dict.fromkeys(changed, IN_USE))
    was_asked = Worker.with_staged.filter(campaign=campaign).exists()
    if question.wording != stored.wording and was_asked:
        question.earlier_wordings = stored.wordings
    return question


def _filed(error: ValidationError, position: int, as_list: bool) -> ValidationError:
    problems = error.message_dict.items()
    if not as_list:
        return ValidationError({"question" if n == "wording" else n: t for n, t in problems})
    texts = [f"Question {position + 1}, {name}: {text}" for name, each in problems for text in each]
    return ValidationError({"questions": texts})


def _check_together(campaign: Campaign, stored: list[Question], questions: list[Question]) -> None:
    names, problem = [question.name for question in questions], ""
    if len({name.casefold() for name in names}) < len(names):
        problem = "Each question needs a short name of its own."
    elif used := [
        one.name for one in stored if one.pk and one.name not in names and is_in_use(one)
    ]:
        problem = (
            f"{used[0]!r} has votes, gold labels or workers at work, so it stays as it is named."
        )
    elif campaign.join_count and names != [question.name for question in stored]:
        problem = "Questions cannot be added, removed or moved once a worker has joined."
    elif campaign.is_studio and (len(questions) > 1 or questions[0].compares_pair):
        problem = "A studio asks one question, about one sketch."
    if problem:
        raise ValidationError({"questions": problem})
