"""Passes over all of a campaign's items or workers, quick and alike on both databases."""

import itertools
import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from django.db import connection
from django.db.models import F, Lookup, Q, QuerySet
from django.db.models.lookups import In

from annotation.errors import InputError
from annotation.queries.sql import execute

LONGEST_SEARCH = 200
_MOST_SPELLINGS = 4


def table(rows: QuerySet[Any], columns: Sequence[str]) -> pd.DataFrame:
    """Return fields of text and numbers. Each travels as one JSON array, in half the time."""
    statement, params = rows.order_by().values(*columns).query.sql_with_params()
    gather = "json_group_array" if connection.vendor == "sqlite" else "json_agg"
    arrays = ", ".join(f"CAST({gather}({name}) AS text)" for name in columns)
    [texts] = execute(f"SELECT {arrays} FROM ({statement}) t", *params)
    return pd.DataFrame(dict(zip(columns, (json.loads(t or "[]") for t in texts), strict=True)))


class AmongFew(In):
    """`IN`, for a subquery whose rows are few enough to be looked up in an index one by one.

    PostgreSQL would otherwise read the whole outer table and join it with the subquery.
    """

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, params = compiler.compile(self.lhs)
        subquery, more = compiler.compile(self.rhs)
        return f"{column} = ANY(ARRAY{subquery})", (*params, *more)


def check_search(text: str) -> None:
    if len(text) > LONGEST_SEARCH or "\0" in text:
        raise InputError(f"Search for plain text of at most {LONGEST_SEARCH} characters.")


def containing(text: str, *fields: str) -> Q:
    """Match rows where any of the fields holds the text, in upper or lower case."""
    check_search(text)
    return Q(*(_Contains(F(field), text) for field in fields), _connector=Q.OR)


class _Contains(Lookup):
    """SQLite knows the case of ASCII letters only, and PostgreSQL's depends on its locale.

    So both fold ASCII alone, and every case of any other letter is spelled out. `iregex` would be
    shorter and several times slower, as benchmarks/review_pages.py shows.
    """

    prepare_rhs = False

    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        column, _ = compiler.compile(self.lhs)
        # The quick test lets any other letter stand in for those whose case it cannot fold.
        like = f"{column} LIKE %s ESCAPE '\\'"
        signs = ["_" if len(forms) > 1 else forms[0] for forms in self._choices(connection)]
        patterns = [f"%{''.join(signs)}%"]
        if "_" not in signs:
            return like, patterns
        rest = _spelled(self.rhs[1:], _escape_glob)
        # A pattern that starts with a plain letter is five times quicker than one with a choice.
        globs = [f"*{_escape_glob(sign)}{rest}*" for sign in _cases(self.rhs[0])]
        exact = " OR ".join([f"{column} GLOB %s"] * len(globs))
        return f"({like} AND ({exact}))", patterns + globs

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        column, _ = compiler.compile(self.lhs)
        choices = self._choices(connection)
        if math.prod(map(len, choices)) > _MOST_SPELLINGS:
            return f"{column} ~ %s", [_spelled(self.rhs, re.escape)]
        patterns = [f"%{''.join(signs)}%" for signs in itertools.product(*choices)]
        return f'lower({column} COLLATE "C") LIKE ANY(%s)', [patterns]

    def _choices(self, connection: Any) -> list[list[str]]:
        """Return the ways to write each sign in a LIKE pattern, where ASCII is in lower case."""
        forms = (sign.lower() if sign.isascii() else _cases(sign) for sign in self.rhs)
        return [list(map(connection.ops.prep_for_like_query, signs)) for signs in forms]


def _spelled(text: str, escape: Callable[[str], str]) -> str:
    return "".join(f"[{_cases(sign)}]" if len(_cases(sign)) > 1 else escape(sign) for sign in text)


def _escape_glob(sign: str) -> str:
    return f"[{sign}]" if sign in "*?[" else sign


def _cases(sign: str) -> str:
    forms = {sign, sign.lower(), sign.upper(), sign.upper().lower()}
    # Lower case first, as it is the likelier to match.
    return "".join(sorted((form for form in forms if len(form) == 1), reverse=True))
