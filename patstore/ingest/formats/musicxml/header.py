"""What a score says about itself. The keys are music21's names, as they are for a stream."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from patstore.ingest.score.instruments import instrument_name
from patstore.ingest.score.markings import number_or_none
from patstore.ingest.score.names import given_name

_FIELDS = {
    "work/work-title": "title", "work/work-number": "number", "work/opus": "opusNumber",
    "movement-number": "movementNumber", "movement-title": "movementName",
    "identification/rights": "copyright", "identification/source": "source",
}  # fmt: skip
_ROLES = {
    "adapter", "analyst", "annotator", "arranger", "attributedComposer", "collaborator", "compiler",
    "composer", "conductor", "editor", "electronicEditor", "electronicEncoder", "engraver", "librettist",
    "lyricist", "orchestrator", "proofreader", "publisher", "scribe", "singer", "transcriber", "translator",
}  # fmt: skip
# The free fields in which music21 writes what MusicXML has no element for.
_FREE_FIELDS = {
    "dcterms:alternative": "alternativeTitle", "dcterms:created": "dateCreated", "date": "dateCreated",
    "humdrum:OCY": "countryOfComposition", "humdrum:OPC": "localeOfComposition",
    "humdrum:OPR": "parentTitle", "humdrum:OPS": "opusNumber", "humdrum:OTP": "popularTitle",
}  # fmt: skip
_ACCIDENTALS = {"flat": "♭", "sharp": "♯"}


def metadata_of(root: Element) -> dict[str, str]:
    fields = [(key, root.findtext(path)) for path, key in _FIELDS.items()]
    for creator in root.iterfind("identification/creator"):
        role = creator.get("type", "")
        fields.append((role if role in _ROLES else "otherContributor", creator.text))
        if role == "Composer":
            fields.append(("composer", creator.text))
    for free in root.iterfind("identification/miscellaneous/miscellaneous-field[@name]"):
        fields.append((_FREE_FIELDS.get(free.attrib["name"], free.attrib["name"]), free.text))
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for key, text in fields:
        if text and text.strip() and key != "software":
            values[key][text.strip()] = None
    metadata = {key: "; ".join(texts) for key, texts in values.items()}
    if metadata.get("title") == metadata.get("movementName"):
        metadata.pop("title", None)
    for credit in root.findall("credit"):  # What is printed on the page.
        kind = credit.findtext("credit-type")
        words = " ".join("".join(each.text or "" for each in credit.findall("credit-words")).split())
        if words and (kind == "composer" or (kind == "title" and "movementName" not in metadata)):
            metadata.setdefault(kind, words)
    return metadata


def part_names(root: Element) -> dict[str | None, str | None]:
    """By the parts' ids."""
    listed = root.findall("part-list/score-part")
    openings = ((part.get("id"), first) for part in root.findall("part") for first in part[:1])
    staves = {part_id: measure.findtext("attributes/staves") for part_id, measure in openings}
    return {
        part.get("id"): _printed_name(part)
        or _instrument(part, len(listed) == 1, staves.get(part.get("id")) == "2")
        for part in listed
    }


def _printed_name(part: Element) -> str | None:
    return given_name(part.findtext("part-name")) or _displayed(part, "part-name-display")


def _instrument(part: Element, is_solo: bool, has_two_staves: bool) -> str | None:
    """An abbreviation was typed for this part, so it says more than a sound that may only stand in."""
    abbreviation = given_name(part.findtext("part-abbreviation")) or _displayed(
        part, "part-abbreviation-display"
    )
    program = number_or_none(part.findtext("midi-instrument/midi-program"))
    return abbreviation or instrument_name(
        part.findtext("*/instrument-name"), program, is_solo, has_two_staves
    )


def _displayed(part: Element, tag: str) -> str | None:
    texts = (
        _ACCIDENTALS.get(each.text or "", "") if each.tag == "accidental-text" else each.text or ""
        for each in part.iterfind(f"{tag}/*")
    )
    return given_name("".join(texts))
