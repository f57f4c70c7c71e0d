"""The tree as one plain reading: no namespace, no references to other elements, no editorial markup."""

import re
from xml.etree.ElementTree import Element

from patstore.errors import InputError
from patstore.text import plain

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
MAX_ADDED = 400_000

_PREFERRED = {"app": ("lem", "rdg", "rdgGrp"), "rdgGrp": ("lem",), "choice": ("corr", "reg", "expan")}
_WRAPPERS = {
    "abbr", "add", "app", "choice", "corr", "damage", "ending", "expan", "lem", "orig", "ossia", "rdg", "rdgGrp",
    "reg", "restore", "section", "sic", "subst", "supplied", "unclear",
}  # fmt: skip
_TEXTS = {"meiHead", "label", "syl", "tempo"}  # Their markup stays, since it holds their words.
_NOT_PLAYED = {"annot", "del", "oLayer", "oStaff"}
_HOLDERS = {"section", "ending", "measure", "staff", "layer", "beam", "tuplet", "chord", "bTrem", "fTrem"}


class Allowance:
    """Stops a small file from asking for endless work through copies, repeats and counts of bars."""

    def __init__(self, root: Element) -> None:
        self._left = MAX_ADDED + 2 * sum(1 for _ in root.iter())

    def spend(self, count: int) -> None:
        self._left -= count
        if self._left < 0:
            raise InputError(f"written out, it grows by more than the limit of {MAX_ADDED:,} notes and bars")


def simplify(root: Element, allowance: Allowance) -> None:
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    copier = _Copier(root, allowance)
    for music in list(root.iter("music")):
        copier.fill(music)
    _unwrap(root)


def text_of(element: Element | None) -> str:
    if element is None:
        return ""
    for line_break in element.iter("lb"):
        line_break.text = " "
    return plain(" ".join("".join(element.itertext()).split()))


def id_in(reference: str | None) -> str:
    return (reference or "").strip().rpartition("#")[2]


def number_in(element: Element, name: str, least: float = 0, most: float = 1e6) -> float | None:
    """An attribute's value, or None if it is absent."""
    if (value := element.get(name)) is None:
        return None
    if not re.fullmatch(r"\s*[-+]?(\d+\.?\d*|\.\d+)\s*", value[:40]) or not least <= float(value) <= most:
        raise InputError(f'a <{element.tag}> has the impossible {name}="{plain(value[:20])}"')
    return float(value)


class _Copier:
    """Gives an element with `copyof` or `sameas` the attributes and content that it leaves out."""

    def __init__(self, root: Element, allowance: Allowance) -> None:
        self._by_id = {each.attrib[XML_ID]: each for each in root.iter() if XML_ID in each.attrib}
        self._allowance = allowance
        self._is_filled: dict[Element, bool] = {}  # False while it is being filled.

    def fill(self, element: Element) -> None:
        if element in self._is_filled:
            if not self._is_filled[element]:
                raise InputError(f"a <{element.tag}> is a copy of itself")
            return
        self._is_filled[element] = False
        for child in element:
            self.fill(child)
        if reference := element.get("copyof") or element.get("sameas"):
            self._follow(element, reference)
        self._is_filled[element] = True

    def _follow(self, element: Element, reference: str) -> None:
        is_blank = not len(element) if element.tag in _HOLDERS else "dur" not in element.attrib
        if (
            "copyof" not in element.attrib
            and not is_blank
            and (element.tag != "note" or element.get("pname"))
        ):
            return
        source = self._by_id.get(id_in(reference.strip().partition(" ")[0]))
        # Two elements may each say that they are the same as the other.
        if source is None or (self._is_filled.get(source) is False and "copyof" not in element.attrib):
            if is_blank and element.tag in _HOLDERS:
                raise InputError(
                    f"a <{element.tag}> is a copy of {plain(reference[:60])}, which has no music in this file"
                )
            return
        self.fill(source)
        own = {XML_ID, "dots" if "dur" in element.attrib else "", "n" if element.tag == "measure" else ""}
        element.attrib = {key: value for key, value in source.items() if key not in own} | element.attrib
        self._allowance.spend(_weight(source))
        if not len(element):
            ids = {each.get(XML_ID) for each in source.iter()}
            element.extend([self._copy(child, ids, f"~{id(element)}") for child in source])

    def _copy(self, source: Element, ids: set[str | None], suffix: str) -> Element:
        """With new ids, so that the ties and tuplets inside a copy refer to its own notes."""
        self._allowance.spend(1 + _weight(source))
        copy = Element(source.tag, source.attrib)
        copy.text, copy.tail = source.text, source.tail
        for name in (XML_ID, "startid", "endid", "plist"):
            if named := source.get(name, "").split():
                copy.set(name, " ".join(each + suffix * (id_in(each) in ids) for each in named))
        copy.extend([self._copy(child, ids, suffix) for child in source])
        return copy


def _weight(element: Element) -> int:
    """What its words and attributes add to the cost of a copy."""
    texts = (element.text or "", element.tail or "", *element.attrib.values())
    return sum(len(text) + 10 for text in texts) // 500


def _unwrap(parent: Element, is_text: bool = False) -> None:
    children: list[Element] = []
    for child in _readings(parent):
        if child.tag == "del" and parent.tag == "restore":
            child.tag = "add"
        if child.tag in _NOT_PLAYED:
            continue
        if len(child):
            _unwrap(child, is_text or child.tag in _TEXTS)
        children += list(child) if child.tag in _WRAPPERS and not is_text else [child]
    parent[:] = children


def _readings(parent: Element) -> list[Element]:
    if preferred := _PREFERRED.get(parent.tag):
        return ([each for name in preferred for each in parent.findall(name)] or list(parent))[:1]
    if parent.tag == "ossia":  # MEI 3 has no <oStaff>: the alternative has no number, or comes second.
        played = [each for each in parent if each.tag not in _NOT_PLAYED]
        first: dict[str | None, Element] = {}
        for each in [each for each in played if each.get("n")] or played:
            first.setdefault(each.get("n"), each)
        return list(first.values())
    return list(parent)
