"""Bytes to text, and text to XML."""

import re
import unicodedata
from xml.etree.ElementTree import Element, ParseError

import charset_normalizer
from defusedxml import DefusedXmlException, ElementTree

from patstore.errors import InputError


def decode(data: bytes) -> str:
    match = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1
    ).best()
    if match is None:
        raise InputError("not UTF-8, UTF-16 or Latin-1 text; save it as UTF-8")
    return str(match)


def plain(text: str) -> str:
    """A name as it looks, so that two which look the same are the same."""
    return re.sub(r"[\x00-\x1f\xa0\u202f]+", " ", unicodedata.normalize("NFC", text)).strip()


def parse_xml(data: bytes) -> Element:
    try:
        return ElementTree.fromstring(decode(data).strip())
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are never loaded; export it again") from None
    except ParseError as error:
        raise InputError(f"not well-formed XML: {error}") from None
