"""ABC, through abc2xml. This module splits a file into tunes and settles the fields that abc2xml guesses."""

import re
from collections import Counter
from fractions import Fraction

import polars as pl

from patstore.errors import InputError
from patstore.ingest import abc_tree
from patstore.ingest.abc_parser import abc_to_tree
from patstore.ingest.limits import check_bar_count, check_note_count
from patstore.ingest.meter import bar_length
from patstore.ingest.pieces import Melody, Piece, notes_frame
from patstore.ingest.staff import melodies
from patstore.ingest.text import decode

STRAY_SYMBOLS = "stray ABC symbols passed over"
ROUNDED = "ABC notes rounded to a sixty-fourth note"
AFTER_EMPTY_LINE = "lines of ABC passed over because an empty line ended their tune"

METADATA = {
    "A": "area", "B": "book", "C": "composer", "D": "discography", "F": "url", "G": "group",
    "H": "history", "N": "notes", "O": "origin", "R": "rhythm", "S": "source", "T": "title", "X": "number",
    "Z": "transcription",
}  # fmt: skip
_FIELD = re.compile(r"([A-Za-z+]):(?![|:])(.*)")
_KEY = re.compile(
    r"(?:[A-G][#b]?\s*(?i:(?:maj|min|ion|aeo|mix|dor|phr|lyd|loc|exp)[a-z]*|m)?(?![A-Za-z#])"
    r"|none|treble|alto|tenor|bass|perc|[a-z]+=|[_^=]|$)"
)


def read_abc(data: bytes) -> list[Piece]:
    return [read_tune(tune) for tune in split_tunes(decode(data))]


def split_tunes(text: str) -> list[str]:
    """Each tune as a text that stands alone, with the file header's fields after its X: line."""
    text = "\n".join(line.strip() for line in text.splitlines())
    header, *tunes = re.split(r"^(?=X ?:)", text, flags=re.MULTILINE)
    if re.search(r"^K:.*\n+(?![A-Za-z]:|%).*\|", header, flags=re.MULTILINE) or not tunes:
        # Tunes typed without X: lines. Each ends at an empty line, and has its own key.
        blocks = [block for block in re.split(r"\n\n+", header) if re.search(r"^K:", block, re.MULTILINE)]
        if not blocks and not tunes:
            raise InputError("it holds no ABC tune: there is no X: or K: line")
        header, tunes = "", [f"X:\n{block}" for block in blocks] + tunes
    shared = "".join(f"{line}\n" for line in header.splitlines() if re.match(r"[A-DF-ILM-ORSUZ]:|%%", line))
    return [re.sub(r"X ?:(.*)\n?", lambda first: f"X:{first[1]}\n{shared}", tune, count=1) for tune in tunes]


def read_tune(tune: str) -> Piece:
    """One of the texts from `split_tunes`. A fault is returned in the piece, so that it spoils no other."""
    lines, after = _until_empty_line(tune)
    piece = Piece(metadata=_metadata(lines))
    piece.label = f"X:{piece.metadata.get('number', '')}"
    piece.title, _, other_titles = piece.metadata.pop("title", "").partition("\n")
    piece.title = piece.title or None
    if other_titles:
        piece.metadata["other titles"] = other_titles
    if lost := sum("|" in line and not line.startswith("%") and not _FIELD.match(line) for line in after):
        piece.remarks[AFTER_EMPTY_LINE] = lost
    try:
        piece.melodies = _melodies(lines, piece.remarks)
    except InputError as error:
        piece.error = f"{error}{'; an empty line ends the tune early' if lost else ''}"
    except Exception as error:  # abc2xml has no errors of its own: bad input trips whatever it reaches.
        piece.error = f"not valid ABC ({type(error).__name__}: {error})"
    return piece


def read_typed_melody(text: str) -> pl.DataFrame:
    """The notes of bare ABC such as "G A B2 c", as a song called `query`.

    It is in C, in eighth notes and has no meter, unless fields say otherwise: "K:G L:1/4 G A B" and
    "[K:G] G A B" both work. Unlike a file, it may hold no symbol that ABC doesn't know.
    """
    key = r"K: ?\S+(?: (?i:maj|min|mix|dor|phr|lyd|loc|aeo|ion)[a-z]*)?"
    inline = re.sub(rf"(?<!\S)({key}|[LM]: ?\S+)", r"[\1]", re.sub(r"(?m)^\s*[XTRCQ]:.*\n", "", text))
    remarks: Counter[str] = Counter()
    try:
        found = _melodies(["X:1", "L:1/8", "K:C", " ".join(inline.split()) + " |"], remarks, is_strict=True)
    except Exception as error:
        raise InputError(f'Can\'t read {text!r} as ABC notes, such as "G A B2 c": {error}.') from None
    return notes_frame({"query": found[0]})


def _until_empty_line(tune: str) -> tuple[list[str], list[str]]:
    """Split at the first empty line after the music has begun."""
    lines = tune.splitlines()
    body = next((index for index, line in enumerate(lines) if _is_music(line)), len(lines))
    key = next((index for index, line in enumerate(lines) if line.startswith("K:")), 0)
    end = next((index for index in range(max(body, key), len(lines)) if not lines[index]), len(lines))
    # Free text in the header is not music, though some of its letters are notes.
    kept = [line for index, line in enumerate(lines[:end]) if line and (index > key or not _is_prose(line))]
    return kept, lines[end:]


def _is_music(line: str) -> bool:
    return bool(line) and not line.startswith("%") and not _FIELD.match(line)


def _is_prose(line: str) -> bool:
    return _is_music(line) and "|" not in line


def _metadata(lines: list[str]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for line in lines:
        field = _FIELD.match(re.sub(r"(?<!\\)%.*", "", line).replace("\\%", "%"))
        if field and field[1] in METADATA and field[2].strip():
            values.setdefault(METADATA[field[1]], []).append(field[2].strip())
    return {name: "\n".join(parts) for name, parts in values.items()}


def _melodies(lines: list[str], remarks: Counter[str], is_strict: bool = False) -> list[Melody]:
    tune = _settle_fields(lines)
    check_bar_count(sum(int(bars) for bars in re.findall(r"[XZ](\d+)", tune)))
    voices = set(re.findall(r"V:\s*(\w+)", tune))
    music = re.sub(
        r'(?m)^[A-Za-z%][:%].*|"[^"\n]*"|![^!\n]*!|\{.*?\}|(?<=\[)[^]|\n]*[A-Ga-g](?=.?.?\])', "", tune
    )
    check_note_count(len(re.findall("[A-Ga-g]", music)) // max(1, len(voices)) - music.count("-"))
    tree, messages = abc_to_tree(tune)
    for message in messages:
        if "cannot parse" in message:
            raise InputError("its body is not valid ABC")
        if "not allowed" in message or "illegal unit" in message:
            raise InputError("its L: field is not a note length such as 1/8")
        if message.startswith("**misplaced symbol"):
            if is_strict:
                raise InputError(f"{message.partition(':')[2].strip()!r} is out of place")
            remarks[STRAY_SYMBOLS] += 1
        elif "duration too small" in message:
            remarks[ROUNDED] += 1
    return melodies(abc_tree.staves(tree, remarks), remarks)


def _settle_fields(lines: list[str]) -> str:
    """Keep the fields that bear on the notes, and state the defaults of the ABC standard."""
    # Staff layout would merge voices or drop those that it doesn't list.
    unused = re.compile(r"[A-HJN-TY-Za-vx-z]:(?![|:])|W:|(%%|I:)\s*(score|staves|abc-include)|%(?!%)")
    kept: list[str] = []
    is_used = True
    for line in lines[1:]:
        is_used = is_used if line.startswith("+:") else not unused.match(line)
        kept += [line] * is_used
    tune = re.sub(r"(?m)(?:^|(?<=\[))([KM]):([^\]%\n]*)", _settle_signature, "\n".join(kept))
    body = next((index for index, line in enumerate(kept) if line.startswith("K:") or _is_music(line)), 0)
    header = tune.split("\n")[:body]
    meter = next((line[2:].partition("%")[0] for line in header[::-1] if line.startswith("M:")), None)
    unit = "1/16" if meter and Fraction(bar_length(meter)) < 3 else "1/8"
    key = "" if re.search(r"(?m)^K:", tune) else "\nK:C"
    rest = tune.split("\n")[body:]
    return "\n".join([f"X:1\nM:{abc_tree.FREE_METER}\nL:{unit}", *header]) + key + "\n" + "\n".join(rest)


def _settle_signature(field: re.Match[str]) -> str:
    name, value = field[1], field[2].strip()
    if name == "K":
        value = re.sub(r"^H[Pp]\b", "Amix", re.sub(r"^none\b", "C", value))
        value = re.sub(r"(?i)(?<=[A-G#b ])aeo[a-z]*", "min", value.replace("♯", "#").replace("♭", "b"))
        value = re.sub(r"^[A-G][#b]?\s*exp\b", "C", re.sub(r"(?<=\w)([_^=]+[A-Ga-g])$", r" \1", value))
        if not _KEY.match(value):
            raise InputError(f"K:{value} is not a key, such as K:Eb or K:Ador")
        return f"K:{value}"
    meter = {"C": "4/4", "C|": "2/2"}.get(value.upper(), re.sub(r"[()\s]", "", value))
    if meter.lower() in ("", "none"):
        meter = abc_tree.FREE_METER
    if not re.fullmatch(r"\d+(\+\d+)*/\d+", meter):
        raise InputError(f"M:{value} is not a meter, such as M:6/8, M:C or M:none")
    bar_length(meter)
    return f"M:{meter}"
