"""A report as plain text in blocks. Only writing it out adds markup, and that escapes all text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from django.template.loader import render_to_string

from annotation.exports import markdown

FIGURE_FOLDER = "figures"


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str

    def as_markdown(self) -> str:
        return markdown.plain(self.text)


class Notice(Text):
    kind = "notice"

    def as_markdown(self) -> str:
        return f"**{markdown.plain(self.text)}**"


class Heading(Text):
    kind = "heading"

    def as_markdown(self) -> str:
        return f"### {markdown.plain(self.text)}"


@dataclass(frozen=True)
class Verbatim(Text):
    kind = "verbatim"
    language: str = "text"

    def as_markdown(self) -> str:
        return markdown.fenced(self.text, self.language)


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    entries: Sequence[str]

    def as_markdown(self) -> str:
        return markdown.bullets(map(markdown.plain, self.entries))


@dataclass(frozen=True)
class Table:
    """The first column names the rows."""

    kind: ClassVar[str] = "table"
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    def as_markdown(self) -> str:
        head, *rows = (" | ".join(map(markdown.plain, row)) for row in (self.head, *self.rows))
        rule = " | ".join(["---", *["---:"] * (len(self.head) - 1)])
        return "\n".join(f"| {line} |" for line in (head, rule, *rows))


@dataclass(frozen=True)
class Figure:
    """It draws what a table beside it says, so a report is whole without it."""

    kind: ClassVar[str] = "figure"
    name: str
    caption: str
    svg: str

    @property
    def path(self) -> str:
        return f"{FIGURE_FOLDER}/{self.name}.svg"

    def as_markdown(self) -> str:
        return f"![{markdown.plain(self.caption)}]({self.path})"


Block = Text | Bullets | Table | Figure


@dataclass(frozen=True)
class Report:
    title: str
    preface: list[Block]
    sections: dict[str, list[Block]]

    @property
    def figures(self) -> list[Figure]:
        return [one for each in self.sections.values() for one in each if isinstance(one, Figure)]

    def as_markdown(self, *, with_figures: bool = False) -> str:
        """With figures, it links to them at their `path`."""
        parts = [f"# {markdown.plain(self.title)}", *(one.as_markdown() for one in self.preface)]
        for title, blocks in self.sections.items():
            kept = (one for one in blocks if with_figures or not isinstance(one, Figure))
            parts += [f"## {title}", *(one.as_markdown() for one in kept)]
        return "\n\n".join(parts) + "\n"

    def as_html(self) -> str:
        return render_to_string("annotation/report/page.html", {"report": self})
