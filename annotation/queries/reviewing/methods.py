"""Which aggregation methods suit a question, and how a campaign sets them up."""

from typing import Any

from aggregation import METHODS, MajorityVote
from aggregation.methods.base import Method
from annotation.errors import InputError
from annotation.models import Question

# What pages compare every other method with.
BASELINE = MajorityVote.name
# It picks the next spot checks, even where another method gives the result.
PICKING_CHECKS = next(name for name, method in METHODS.items() if hasattr(method, "suggest_gold"))
# It guides a vote budget, and is the one method that can read the items.
GUIDING_VOTES = next(name for name, method in METHODS.items() if hasattr(method, "suggest_votes"))


def offered(question: Question) -> dict[str, type[Method]]:
    count = len(question.labels)
    return {name: method for name, method in METHODS.items() if method.supports(count)}


def standard(question: Question) -> list[str]:
    """Name the methods that every refresh runs."""
    return [name for name, method in offered(question).items() if method.is_standard]


def named(question: Question, name: str) -> type[Method]:
    suitable = offered(question)
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Use {', '.join(suitable)}.")
    if name not in suitable:
        raise InputError(
            f"{name} needs two labels, and this question has {len(question.labels)}. "
            f"Use {', '.join(suitable)}."
        )
    return suitable[name]


def usual_parameters(question: Question, name: str) -> dict[str, Any]:
    """Return where a question's runs depart from the library's defaults."""
    method = named(question, name)
    switches = {
        "merge_copies": method.is_run_with_copies_merged,
        "ordered": question.is_scale and "ordered" in method.parameters(),
    }
    return {parameter: True for parameter, is_on in switches.items() if is_on}
