"""Writing Markdown in which whatever a user typed stays text."""

import re
from collections.abc import Iterable, Mapping


def plain(typed: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>#|~&$]", r"\\\g<0>", " ".join(typed.split()))
    # At the start of a line these would begin a list or a rule.
    return re.sub(r"^(\d*)((?<=\d)[.)](?= |$)|(?<!\d)[-+](?=[- ]|$))", r"\1\\\2", escaped)


def fenced(typed: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", typed))])
    return f"{fence}{language}\n{typed}\n{fence}"


def bullets(entries: Iterable[str]) -> str:
    return "\n".join(f"- {entry}" for entry in entries)


def that_apply(sentences: Mapping[str, object]) -> list[str]:
    return [sentence for sentence, applies in sentences.items() if applies]
