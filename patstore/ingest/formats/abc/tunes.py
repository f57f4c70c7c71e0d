"""The tunes of an ABC file. A fault in one spoils no other."""

import re

from patstore.errors import InputError
from patstore.ingest.formats.abc import essen
from patstore.ingest.formats.abc.layout import parts_of
from patstore.ingest.formats.abc.parser import Parser
from patstore.ingest.formats.abc.text import is_music, metadata_of, statements, tidied
from patstore.ingest.limits import MAX_ABC_TUNE_BYTES, MAX_FILE_BYTES, MEGABYTE
from patstore.ingest.pieces import Melody, Piece
from patstore.ingest.score.assembly import assemble
from patstore.ingest.score.bars import check_bars_in_all
from patstore.text import decode

AFTER_EMPTY_LINE = "lines of ABC passed over because an empty line ended their tune"


def read_abc(data: bytes) -> list[Piece]:
    return [read_tune(tune) for tune in split_tunes(decode(data))]


def split_tunes(text: str) -> list[str]:
    """Each tune as a text that stands alone, with the file header's fields after its X: line."""
    header, *tunes = re.split(r"^(?=X ?:)", tidied(text), flags=re.MULTILINE)
    if re.search(r"^K:.*\n++(?![A-Za-z]:|%).*\|", header, flags=re.MULTILINE) or not tunes:
        # Tunes typed without X: lines. Each ends at an empty line, and has its own key.
        blocks = [block for block in re.split(r"\n\n+", header) if re.search(r"^K:", block, re.MULTILINE)]
        if not blocks and not tunes:
            raise InputError("it holds no ABC tune: there is no X: or K: line")
        header, tunes = "", [f"X:\n{block}" for block in blocks] + tunes
    shared = "".join(f"{line}\n" for line in header.split("\n") if re.match(r"[A-DF-ILM-ORSUZ]:|%%", line))
    _check_growth(shared, tunes)
    return [re.sub(r"X ?:(.*)\n?", lambda first: f"X:{first[1]}\n{shared}", tune, count=1) for tune in tunes]


def read_tune(tune: str) -> Piece:
    """One of the texts from `split_tunes`. A fault is returned in the piece."""
    if len(tune) > MAX_ABC_TUNE_BYTES:
        error = f"larger than the limit of {MAX_ABC_TUNE_BYTES // MEGABYTE} MB for one tune; split it"
        return Piece(label=re.sub(r"\s", "", tune.partition("\n")[0])[:20], error=error)
    lines, after = _until_empty_line(tune)
    if (is_essen := essen.is_essen(lines)) and essen.is_more_of_the_song(after):
        lines, after = lines + after, []
    written = statements(lines)
    piece = Piece(metadata=metadata_of(written))
    piece.label = f"X:{piece.metadata.get('number', '')}"
    piece.title, _, other_titles = piece.metadata.pop("title", "").partition("\n")
    piece.title = piece.title or None
    if other_titles:
        piece.metadata["other titles"] = other_titles
    if lost := sum("|" in line and is_music(line) for line in after):
        piece.remarks[AFTER_EMPTY_LINE] = lost
    try:
        _fill(piece, Parser(piece.remarks, is_essen=is_essen), written)
    except InputError as error:
        piece.error = f"{error}{'; an empty line ends the tune early' if lost else ''}"
    return piece


def read_typed_melody(text: str) -> Melody:
    """Bare ABC, such as "G A B2 c".

    It is in C, in eighth notes and has no meter, unless fields say otherwise: "K:G L:1/4 G A B" and
    "[K:G] G A B" both work. Unlike a file, it may hold no symbol that ABC doesn't know.
    """
    key = r"K: ?\S+(?: (?i:maj|min|mix|dor|phr|lyd|loc|aeo|ion)[a-z]*)?"
    inline = re.sub(rf"(?<!\S)({key}|[LM]: ?\S+)", r"[\1]", re.sub(r"(?m)^\s*[XTRCQ]:.*\n", "", text))
    piece = Piece()
    _fill(piece, Parser(piece.remarks, is_strict=True), [("", " ".join(inline.split()))])
    return piece.melodies[0]


def _check_growth(header: str, tunes: list[str]) -> None:
    """A shared header, and rests of many bars, can make far more than the file's size."""
    if len(header) * len(tunes) > 4 * MAX_FILE_BYTES:
        raise InputError(f"its header is too long to be shared by {len(tunes):,} tunes; split the file")
    music = " ".join(line for tune in tunes for line in tune.split("\n") if is_music(line))
    check_bars_in_all(sum(map(int, re.findall(r"[XZ](\d{1,5})(?!\d)", music))))


def _until_empty_line(tune: str) -> tuple[list[str], list[str]]:
    """Split at the first empty line after the music has begun."""
    lines = tidied(tune).split("\n")
    body = next((index for index, line in enumerate(lines) if is_music(line)), len(lines))
    key = next((index for index, line in enumerate(lines) if line.startswith("K:")), 0)
    end = next((index for index in range(max(body, key), len(lines)) if not lines[index]), len(lines))
    # Free text in the header is not music, though some of its letters are notes.
    kept = [line for index, line in enumerate(lines[:end]) if line and (index > key or not _is_prose(line))]
    return kept, lines[end:]


def _is_prose(line: str) -> bool:
    return is_music(line) and not ("|" in line and re.search("[A-Ga-g]", line))


def _fill(piece: Piece, parser: Parser, tune: list[tuple[str, str]]) -> None:
    parser.read(tune)
    assemble(piece, parts_of(parser.voices, parser.staff_layout))
    piece.key = next((voice.key for voice in parser.voices.values() if voice.key), None)
