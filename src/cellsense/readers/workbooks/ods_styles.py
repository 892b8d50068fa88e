"""Reads the styles of an ods file, and spells its number formats as Excel's codes."""

import re
from functools import cache
from xml.etree.ElementTree import Element

from cellsense.core.sheet import Alignment, Style
from cellsense.readers import limits
from cellsense.readers.lengths import points
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.rich import Stroke
from cellsense.readers.workbooks.xlsx_styles import rgb

_POINTS_PER_INDENT = 10  # Calc's step; Excel's is close to it
_ALIGNMENTS: dict[str, Alignment] = {"start": "left", "left": "left", "center": "center"}
_ALIGNMENTS |= {"end": "right", "right": "right"}
_FIELDS = {  # short and long
    "year": ("yy", "yyyy"),
    "month": ("m", "mm"),
    "day": ("d", "dd"),
    "day-of-week": ("ddd", "dddd"),
    "hours": ("h", "hh"),
    "minutes": ("m", "mm"),
    "seconds": ("s", "ss"),
    "am-pm": ("AM/PM", "AM/PM"),
    "text-content": ("@", "@"),
}


class OdsStyles:
    """The named styles of a file. `cell_styles` grows as cells ask for them."""

    def __init__(self) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self._formats: dict[str, Element] = {}
        self.cell_styles = [Style()]
        self.cell_style_id = cache(self._add_cell_style)
        self.properties = cache(self._properties)

    def add(self, root: Element) -> None:
        """Note the styles under `root`."""
        for element in root.iter():
            name = element.get("name", "")
            if element.tag in ("style", "default-style"):
                self._styles[element.get("family", ""), name] = element
            elif element.tag.endswith("-style"):
                self._formats[name] = element

    def _properties(self, family: str, name: str) -> dict[str, str]:
        """Gather a style's attributes and properties, with those that it inherits."""
        found: dict[str, str] = {}
        for _ in range(limits.NESTING.most):
            style = self._styles.get((family, name), Element(""))
            for part in (style, *style):
                found = part.attrib | found
            if not name:
                break
            name = style.get("parent-style-name", "")
        return found

    def size(self, family: str, name: str) -> float:
        """Give the height that a row's style sets, or the width that a column's does, or 0."""
        found = self.properties(family, name)
        if found.get("use-optimal-row-height") == "true":
            return 0
        return points(found.get("row-height") or found.get("column-width", ""))

    def stroke(self, name: str) -> Stroke:
        """Say whether a style of text raises it, or strikes it out."""
        found = self.properties("text", name)
        is_raised = bool(re.match("super|[1-9]", found.get("text-position", "")))
        return Stroke(is_raised, found.get("text-line-through-style", "none") != "none")

    def _add_cell_style(self, name: str) -> int:
        found = self.properties("table-cell", name or "Default")

        def border(side: str) -> int | None:
            line = found.get(f"border-{side}") or found.get("border", "none")
            return None if "none" in line else rgb(line[-7:]) or 0

        weight = found.get("font-weight", "")
        is_aligned = found.get("text-align-source") != "value-type"
        style = Style(
            number_format=self._number_format(found.get("data-style-name", "")),
            bold=weight == "bold" or _count(weight) >= excel.BOLD_WEIGHT,
            italic=found.get("font-style", "normal") != "normal",
            underline=found.get("text-underline-style", "none") != "none",
            font_size=points(found.get("font-size", "")) or Style().font_size,
            font_color=rgb(found.get("color")) or None,
            fill_color=rgb(found.get("background-color")),
            top_border=border("top"),
            bottom_border=border("bottom"),
            left_border=border("left"),
            right_border=border("right"),
            indent=max(round(points(found.get("margin-left", "")) / _POINTS_PER_INDENT), 0),
            alignment=_ALIGNMENTS.get(found.get("text-align", "") * is_aligned, "general"),
        )
        self.cell_styles.append(style)
        return len(self.cell_styles) - 1

    def _number_format(self, name: str) -> str:
        style = self._formats.get(name, Element(""))
        cases = [
            (case.get("condition", "").removeprefix("value()"), self._formats[applied])
            for case in style.iterfind("map")
            if (applied := case.get("apply-style-name", "")) in self._formats
        ]
        conditions = [condition for condition, _ in cases]
        is_usual = conditions in ([">=0"], [">0", "<0"], [">0", "<0", "=0"]) or (
            style.tag == "text-style" and (len(cases) == 1 or conditions == [">=0", "<0"])
        )
        sections = [("" if is_usual else f"[{when}]") + _code(case) for when, case in cases]
        return ";".join([*sections, _code(style)]) or "General"


def _code(style: Element) -> str:
    parts = []
    for part in style:
        if part.tag in _FIELDS:
            parts.append(_field(part))
        elif part.tag in ("number", "scientific-number", "fraction"):
            parts.append(_digits(part))
        elif part.tag in ("text", "currency-symbol") and part.text:
            literal = '"' + part.text.replace('"', '"\\""') + '"'
            if style.tag == "percentage-style":
                literal = literal.replace("%", '"%"')
            is_plain = re.fullmatch(r"[-/:() $]+", part.text)
            parts.append(part.text if is_plain else literal.removeprefix('""').removesuffix('""'))
    if parts and style.get("truncate-on-overflow") == "false":
        parts[0] = f"[{parts[0]}]"
    return "".join(parts)


def _field(part: Element) -> str:
    code = _FIELDS[part.tag][part.get("style") == "long"]
    places = _count(part.get("decimal-places"))
    return "mm" * (part.get("textual") == "true") + code + ("." + "0" * places) * (places > 0)


def _digits(part: Element) -> str:
    whole, places = _count(part.get("min-integer-digits")), _count(part.get("decimal-places"))
    if part.tag == "fraction":
        below = part.get("denominator-value") or "?" * _count(part.get("min-denominator-digits"))
        return "# " * ("min-integer-digits" in part.attrib) + f"?/{below or '?'}"
    if (
        part.tag == "number"
        and whole <= 1
        and not {"decimal-places", "grouping"} & set(part.attrib)
    ):
        return "General"
    code = "0" * whole or "#"
    if part.get("grouping") == "true":
        code = code.rjust(4, "#")
        code = f"{code[:-3]},{code[-3:]}"
    for embedded in sorted(part, key=lambda text: -_count(text.get("position"))):
        cut = max(len(code) - _count(embedded.get("position")), 0)
        code = code[:cut] + "".join(f"\\{letter}" for letter in embedded.text or "") + code[cut:]
    if places:
        code += "." + ("0" * _count(part.get("min-decimal-places", str(places)))).ljust(places, "#")
    if part.tag == "scientific-number":
        return f"{code}E+{'0' * (_count(part.get('min-exponent-digits')) or 2)}"
    return code + "," * part.get("display-factor", "").count("000")


def _count(text: str | None) -> int:
    return int(text) if text and re.fullmatch("[0-9]{1,3}", text) else 0
