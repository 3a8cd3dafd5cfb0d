"""Slants and leanings, as numbers from 0 (left, liberal) to 1 (right, conservative)."""

import math
import re

import pandas as pd

from aggregation.files.labels import is_abstention, label_key
from aggregation.files.table import Table, quoted

_SLANTS = {"left": 0.0, "center": 0.5, "centre": 0.5, "neutral": 0.5, "right": 1.0}
_STEPS_FROM_MIDDLE = {"slightly": 1, "somewhat": 1, "": 2, "very": 3, "extremely": 3}
_LEANINGS = {
    f"{degree} {side}".strip(): (3 + sign * steps) / 6
    for degree, steps in _STEPS_FROM_MIDDLE.items()
    for side, sign in (("liberal", -1), ("left", -1), ("conservative", 1), ("right", 1))
} | dict.fromkeys(("moderate", "middle of the road", "neutral", "center", "centre"), 0.5)
_UNSTATED = {"other", "none", "prefer not to say", "rather not say", "not applicable", "-"}
# Of this many people on a 7-point scale, someone nearly always goes past 5 if anyone reaches it.
_ENOUGH_TO_SHOW_THE_TOP = 10
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?")


def read_slants(table: Table, cells: pd.Series) -> pd.Series:
    expected = "a number from 0 to 1, or left, center or right"
    numbers, words = _parse(table, cells, _SLANTS, "slant", expected)
    _refuse(table, cells, (numbers < 0) | (numbers > 1), "slant", expected)
    return numbers.fillna(words)


def read_leanings(table: Table, cells: pd.Series) -> pd.Series:
    expected = (
        "on the file's scale: 0 to 1, whole numbers from 1 to 7, or words like 'very liberal'"
    )
    numbers, words = _parse(table, cells, _LEANINGS, "leaning", expected)
    if (numbers > 1).sum() > ((numbers < 1) | (numbers % 1 > 0)).sum():
        _refuse(table, cells, numbers.notna() & ~numbers.isin(range(1, 8)), "leaning", expected)
        top = 5 if numbers.max() == 5 and numbers.count() >= _ENOUGH_TO_SHOW_THE_TOP else 7
        table.notes.append(
            f"Leanings were read on a {top}-point scale: 1 became 0, and {top} became 1."
        )
        return ((numbers - 1) / (top - 1)).fillna(words)
    _refuse(table, cells, (numbers < 0) | (numbers > 1), "leaning", expected)
    if numbers.min() == 1:
        table.notes.append("Every leaning is 1, which was read as the right end of a 0 to 1 scale.")
    return numbers.fillna(words)


def _parse(
    table: Table, cells: pd.Series, words: dict[str, float], role: str, expected: str
) -> tuple[pd.Series, pd.Series]:
    """The cells that are numbers, and the values of those that are words."""
    keys = {cell: label_key(cell) for cell in cells.unique().tolist()}
    numbers = {c: float(key.replace(",", ".")) for c, key in keys.items() if _NUMBER.fullmatch(key)}
    unknown = [
        cell
        for cell, key in keys.items()
        if not (cell in numbers or key in words or key in _UNSTATED or is_abstention(key))
    ]
    _refuse(table, cells, cells.isin(unknown), role, expected)
    worded = {cell: words.get(key, math.nan) for cell, key in keys.items()}
    return cells.map(numbers).astype(float), cells.map(worded).astype(float)


def _refuse(table: Table, cells: pd.Series, wrong: pd.Series, role: str, expected: str) -> None:
    if wrong.any():
        cell = quoted([cells[wrong].iloc[0]])
        raise table.error(wrong.idxmax(), f"the {role} {cell} is not {expected}.")
