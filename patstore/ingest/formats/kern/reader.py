"""A kern file to pieces, with their reference records."""

import re
from io import StringIO

from patstore.errors import InputError
from patstore.ingest.formats.kern.codes import RECORDS
from patstore.ingest.formats.kern.score import Score
from patstore.ingest.pieces import Piece
from patstore.text import decode

_HEADINGS = ("**", "!!!!SEGMENT", "!!!COM", "!!!OTL")  # Other records after a score are still its own.
_PADDING = " \t\r\n\x00\x0c\x1a\ufeff\xa0"  # DOS ends a file with 0x1a.


def read_kern(data: bytes) -> list[Piece]:
    """A piece for each set of spines in the file. Melodies are in score order, the top staff first."""
    scores = [score := Score()]
    # Not `splitlines`, which also breaks at letters of old code pages.
    for number, padded in enumerate(StringIO(decode(data), newline=None), 1):
        line = padded.strip(_PADDING).strip()
        if not score.columns and score.spines and line.startswith(_HEADINGS):
            scores.append(score := Score())
        try:
            if line.startswith("!"):
                _read_comment(line, score)
            elif line:
                score.read(line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if len(scores) > 1 and not score.spines and not score.columns:
        for name, value in scores.pop().piece.metadata.items():
            scores[-1].piece.metadata.setdefault(name, value)
            if name == RECORDS["OMD"]:
                scores[-1].designate(value)
    pieces = [score.finish() for score in scores]
    for number, piece in enumerate(pieces, 1):
        piece.title, piece.label = piece.metadata.pop("title", None), str(number)
    return pieces


def _read_comment(line: str, score: Score) -> None:
    code, colon, value = line.lstrip("!").partition(":")
    if line.startswith("!!!") and colon:
        code, metadata = code.partition("@")[0].strip(), score.piece.metadata
        if code != "title" or "@{" not in value:  # That is a template for printing, such as "@{OTL}".
            metadata.setdefault(RECORDS.get(code, code), value.strip())
        if code == "OMD":
            score.designate(value)
        if re.fullmatch(r"COM\d+", code):  # One of several.
            metadata.setdefault("composer", value.strip())
    elif not line.startswith("!!") and len(tokens := line.split("\t")) == len(score.columns):
        for column, token in zip(score.columns, tokens, strict=True):
            if column.spine and token.strip()[:1] not in "!.":
                raise InputError(f"{token[:20]!r} stands on a line of comments")
