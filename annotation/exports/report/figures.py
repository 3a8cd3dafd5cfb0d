"""The report's figures, as SVG that stands alone and reads in grey."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from aggregation import Interval
from annotation.queries.reviewing.flow import Flow

WIDTH, LINE, ROW = 640, 19, 26
INK, ACCENT, FAINT = "#1c2330", "#2b5cb8", "#c5cad3"
LONGEST_NAME = 30
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def flow_chart(flow: Flow, first: str) -> str:
    """The workers who remain run down the left, and those who are lost go to the right."""
    svg, top = _canvas("The flow of workers"), 1
    stages = [
        (first, flow.arrivals, flow.without_answers),
        ("Answered", flow.answered, flow.left_out),
        ("Analysed", flow.analysed, None),
    ]
    for title, count, lost in stages:
        top = _box(svg, 1, top, 230, [f"{title}: {count:,}"], ACCENT)
        if lost is None:
            break
        bottom = top + 16
        if lost:
            lines = [f"{reason}: {number:,}" for reason, number in lost.items()]
            bottom = _box(svg, 270, top + 12, WIDTH - 271, lines, FAINT)
            middle = (top + 12 + bottom) / 2
            _add(svg, "path", d=f"M116 {middle}H270m-7 -4l7 4l-7 4", stroke=INK, fill="none")
        _add(svg, "path", d=f"M116 {top}V{bottom + 12}m-4 -7l4 7l4 -7", stroke=INK, fill="none")
        top = bottom + 12
    return _finished(svg, top + 1)


def interval_plot(rows: Sequence[tuple[str, Interval]], axis: str, spec: str) -> str:
    """A dot and its interval for each row, on an axis that includes zero."""
    svg, left, right, bottom = _canvas(axis), 230, WIDTH - 30, ROW * len(rows) + 4
    least, most = min(0, *(one.low for _, one in rows)), max(0, *(one.high for _, one in rows))
    step = _round_step((most - least) or 1)
    first, last = int(least // step), max(int(-(-most // step)), int(least // step) + 1)

    def across(value: float) -> float:
        return round(left + (value / step - first) / (last - first) * (right - left), 1)

    for tick in range(first, last + 1):
        x = across(tick * step)
        _add(svg, "path", d=f"M{x} 0V{bottom}", stroke=FAINT if tick else INK)
        text = f"{tick * step * 100:.4g}%" if spec == "%" else f"{tick * step:.4g}"
        _add(svg, "text", text, x=x, y=bottom + 16, text_anchor="middle")
    for place, (name, one) in enumerate(rows):
        y = ROW * place + 15
        short = name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
        _add(svg, "text", short, x=left - 12, y=y + 4, text_anchor="end")
        line = f"M{across(one.low)} {y}H{across(one.high)}"
        _add(svg, "path", d=line, stroke=ACCENT, stroke_width=2)
        _add(svg, "circle", cx=across(one.value), cy=y, r=4, fill=ACCENT)
    _add(svg, "text", axis, x=(left + right) / 2, y=bottom + 36, text_anchor="middle")
    return _finished(svg, bottom + 44)


def _round_step(span: float) -> float:
    """The least of 1, 2 and 5 times a power of ten that cuts the span into five or fewer."""
    steps = (digit * 10.0**power for power in range(-4, 12) for digit in (1, 2, 5))
    return next((step for step in steps if 5 * step >= span), span)


def _canvas(title: str) -> Element:
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "img", "fill": INK})
    svg.attrib |= {"font-family": "Helvetica, Arial, sans-serif", "font-size": "13"}
    _add(svg, "title", title)
    _add(svg, "rect", width="100%", height="100%", fill="white")
    return svg


def _box(svg: Element, left: int, top: int, width: int, lines: list[str], edge: str) -> int:
    """Return where it ends."""
    height = LINE * len(lines) + 16
    _add(svg, "rect", x=left, y=top, width=width, height=height, rx=4, fill="none", stroke=edge)
    for number, line in enumerate(lines, 1):
        _add(svg, "text", line, x=left + 12, y=top + LINE * number + 3)
    return top + height


def _add(svg: Element, tag: str, text: str = "", **attributes: Any) -> None:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    SubElement(svg, tag, named).text = _NOT_XML.sub(" ", text)


def _finished(svg: Element, height: int) -> str:
    svg.attrib |= {"viewBox": f"0 0 {WIDTH} {height}", "width": str(WIDTH), "height": str(height)}
    return tostring(svg, encoding="unicode")
