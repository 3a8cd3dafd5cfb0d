"""Tags and filters for the pages that review labels and workers."""

import math
from typing import Any

from django import template
from django.template.defaulttags import querystring
from django.utils.html import format_html

import aggregation
from aggregation.diagnostics import VERDICTS
from annotation.models import Run
from annotation.queries.labels import TIED
from annotation.queries.votes import NO_LABEL
from annotation.services.runs import USUAL_PARAMETERS
from annotation.templatetags.labelhub import percent

register = template.Library()

TONES = ("first", "second")


@register.simple_tag(takes_context=True)
def label_badge(context: Any, code: int | None, otherwise: str = "Tie") -> str:
    if code is None or code == NO_LABEL:
        return format_html('<span class="badge">{}</span>', otherwise)
    label = context["campaign"].labels[code]
    return format_html('<bdi class="badge label {}">{}</bdi>', TONES[code], label)


@register.simple_tag(takes_context=True)
def outcome_badge(context: Any, outcome: dict[str, Any]) -> str:
    """The label in a row of `labels.described`, or why there is none."""
    return label_badge(
        context, outcome["label"], "Tie" if outcome["status"] == TIED else "No votes"
    )


@register.simple_tag(takes_context=True)
def sortable(context: Any, key: str, title: str, css: str = "") -> str:
    """A column heading that sorts by `key`, and the other way round if it does so already."""
    state = {key: "ascending", f"-{key}": "descending"}.get(context["sort"], "none")
    starts_high = state == "none" and css == "numeric"
    wanted = f"-{key}" if state == "ascending" or starts_high else key
    return format_html(
        '<th scope="col" class="{}" aria-sort="{}"><a href="{}#list">{}</a></th>',
        css,
        state,
        querystring(context, sort=wanted, page=None),
        title,
    )


@register.inclusion_tag("annotation/review/_bar.html")
def bar(*amounts: Any) -> dict[str, Any]:
    """A bar split between the first label, the second and, if given, neither."""
    sizes = [max(amount, 0) for amount in amounts]
    parts, start = [], 0.0
    for tone, size in zip((*TONES, "neither"), sizes, strict=False):
        if size:
            share = size / sum(sizes)
            parts.append({"tone": tone, "x": f"{start:.2%}", "width": f"{share:.2%}"})
            start += share
    return {"parts": parts}


@register.inclusion_tag("annotation/review/_interval.html")
def interval(value: Any, low: Any, high: Any, least: float = 0) -> dict[str, Any]:
    """An estimate and its interval, on a scale from `least` to 1."""
    figures = {"value": value, "low": low, "high": high}
    if any(figure is None or math.isnan(figure) for figure in figures.values()):
        return {}
    return {name: f"{(figure - least) / (1 - least):.1%}" for name, figure in figures.items()}


@register.filter
def confidence(probability: float) -> str:
    """A probability that is never rounded to certainty."""
    if 0 < probability < 0.01:
        return "<1%"
    return ">99%" if 0.99 < probability < 1 else percent(probability)


@register.filter
def method_title(name: str) -> str:
    return aggregation.METHODS[name].title if name in aggregation.METHODS else name


@register.filter
def run_title(run: Run) -> str:
    titles = {
        Run.Kind.PREVIEW.value: f"{method_title(run.method)} what-if",
        Run.Kind.DIAGNOSTICS.value: "Worker diagnostics",
        Run.Kind.EVALUATION.value: "Evaluation",
    }
    return titles.get(run.kind) or method_title(run.method)


@register.filter
def run_name(run: Run) -> str:
    return f"{run_title(run)} #{run.pk}"


@register.filter
def run_description(run: Run) -> str:
    """The run's name, and how it departs from the usual."""
    usual = USUAL_PARAMETERS.get(run.method, {}).items()
    details = [
        f"{name}={value}" for name, value in run.parameters.items() if (name, value) not in usual
    ]
    details += ["without gold"] * bool(run.method and not run.uses_gold)
    return f"{run_name(run)} ({', '.join(details)})" if details else run_name(run)


@register.filter
def verdict_title(verdict: str) -> str:
    return VERDICTS.get(verdict, verdict)


@register.filter
def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{round(seconds / size):,} {unit}"
    return "1 minute"
