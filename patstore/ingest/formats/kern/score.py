"""One set of spines, read a line at a time. Tokens on a line start together."""

import re

from patstore.errors import InputError
from patstore.ingest.formats.kern.spines import Column, Spine, Stretch, follow_paths, mark_alternatives
from patstore.ingest.formats.kern.staves import parts_of
from patstore.ingest.formats.kern.tokens import Sound, key_in, sound_of
from patstore.ingest.limits import check_bar_count, check_note_count
from patstore.ingest.pieces import Piece
from patstore.ingest.score.assembly import assemble
from patstore.ingest.score.bars import check_bars_in_all
from patstore.ingest.score.parts import CUE_NOTES, GRACE_NOTES, PERCUSSION, Event, Measure, exact
from patstore.music.notes import EPSILON, Tempo
from patstore.music.tempo import begins_with_tempo_word, usual_tempo

LYRIC_SPINES = ("**text", "**lyrics", "**silbe")
ALTERNATIVES = "notes of alternative readings kept out of the melodies"
OVERLAPS = "notes that start before the last in their spine has ended"


class Score:
    def __init__(self) -> None:
        self.piece = Piece()
        self.spines: list[Spine] = []
        self.columns: list[Column] = []
        self._bars = [Measure(0.0, 0.0)]
        self._now = self._last_onset = 0.0
        self._may_be_late = False
        self._designations: dict[float, str] = {}

    def read(self, line: str) -> None:
        tokens = line.split("\t")
        if " " in line or "" in tokens:
            tokens = [token for token in map(str.strip, tokens) if token]
        if not self.columns:
            if not line.startswith("**"):
                raise InputError(f"{line[:20]!r} stands outside any **kern spine")
            self.columns = [Column() for _ in tokens]
        if len(tokens) != len(self.columns):
            raise InputError(f"{len(tokens)} tab-separated columns where {len(self.columns)} spines are open")
        if (mark := line[0]) not in "*=":
            self._sound(tokens)
            return
        for column, token in zip(self.columns, tokens, strict=True):
            if column.spine and token[0] not in (mark, ".", "!"):
                raise InputError(f"{token[:20]!r} stands on a line that starts with {mark}")
        (self._interpret if mark == "*" else self._start_bar)(tokens)

    def designate(self, words: str) -> None:
        """Take in an OMD record. One before or after the spines is about the opening."""
        self._designations.setdefault(self._now if self.columns else 0.0, words)

    def finish(self) -> Piece:
        if self.columns:
            raise InputError("it ends before its spines do (no *- line), so it may be cut short")
        for bar, end in zip(self._bars, [*(bar.onset for bar in self._bars[1:]), self._now], strict=True):
            bar.length = end - bar.onset
        spines = [spine for spine in reversed(self.spines) if spine.has_data]
        check_bars_in_all(len(spines) * len(self._bars))
        parts = parts_of(spines, self._bars, self.piece.metadata)
        for part in parts[:1]:
            part.tempos += self._tempo_words()
        return assemble(self.piece, parts)

    def _tempo_words(self) -> list[Tempo]:
        """An OMD record may only name a movement, such as "Credo"."""
        marked = {tempo.onset for spine in self.spines for tempo in spine.tempos}
        return [
            Tempo(onset, words=words)
            for onset, words in self._designations.items()
            if onset in marked or usual_tempo(words, None) or begins_with_tempo_word(words)
        ]

    def _interpret(self, tokens: list[str]) -> None:
        for column, token in zip(self.columns, tokens, strict=True):
            if token.startswith("**"):
                column.kind, column.spine = token, self._new_spine() if token == "**kern" else None
            elif token != "*":
                column.interpret(token, self._now)
                if column.spine and not self.piece.key and (key := key_in(token)):
                    self.piece.key = key[0]
        mark_alternatives(self.columns, tokens)
        self.columns = follow_paths(self.columns, tokens, self._now)

    def _new_spine(self) -> Spine:
        """One that is added on the way starts with the score's signatures."""
        signs = self.spines[0].signatures[-1][1] if self.spines else {}
        self.spines.append(Spine([Stretch(self._now)], [(0.0, signs)]))
        return self.spines[-1]

    def _start_bar(self, tokens: list[str]) -> None:
        barlines = " ".join(token for column, token in zip(self.columns, tokens, strict=True) if column.spine)
        self._may_be_late = False
        if self._bars[-1].onset < self._now:
            self._bars[-1].ends_section = bool(re.search(r"==|[:!]|\|\|", barlines))
            check_bar_count(len(self._bars))
            self._bars.append(Measure(self._now, 0.0))
        if number := re.search(r"\d{1,20}", barlines):
            self._bars[-1].number = int(number[0])

    def _sound(self, tokens: list[str]) -> None:
        if self._may_be_late:
            self._step_back(tokens)
        now, takes_time = self._now, False
        singer, to_sing = None, list[Event]()
        for column, token in zip(self.columns, tokens, strict=True):
            if spine := column.spine:
                if spine is not singer:
                    singer, to_sing = spine, []
                if token != ".":
                    sound = sound_of(token)
                    to_sing += self._play(column, sound)
                    spine.has_data = True
                    takes_time |= sound.length > 0
            elif singer and token != "." and column.kind in LYRIC_SPINES:
                singer.has_lyrics = True
                for event in to_sing:
                    event.lyric = event.lyric or token
                to_sing = []
        if takes_time:
            self._last_onset = now
            self._now = min([column.ends for column in self.columns if column.ends > now + EPSILON])

    def _step_back(self, tokens: list[str]) -> None:
        """Notes follow a grace note or a chord's shorter note, if another spine shows that it still holds."""
        fields = [(column, token) for column, token in zip(self.columns, tokens, strict=True) if column.spine]
        free_at = max((column.is_free_at for column, token in fields if token != "."), default=self._now)
        holds = any(token == "." and abs(column.ends - self._now) < EPSILON for column, token in fields)
        has_notes = any(token != "." and sound_of(token).length for _, token in fields)
        if holds and has_notes and self._last_onset <= free_at < self._now:
            self._now = free_at

    def _play(self, column: Column, sound: Sound) -> list[Event]:
        """The notes of a token. A rest leaves none, unless it ends a phrase."""
        now, remarks = self._now, self.piece.remarks
        if sound.opens_phrase or sound.closes_phrase:
            _mark_phrase(column, sound)
        if not sound.notes:
            remarks[GRACE_NOTES] += 1
            self._may_be_late = True
            return []
        if column.is_free_at > now + EPSILON:
            remarks[OVERLAPS] += 1
        column.ends = column.is_free_at = exact(now + sound.length)
        if sound.shortest < sound.length:
            column.is_free_at, self._may_be_late = exact(now + sound.shortest), True
        fermata, closes, events = sound.fermata, sound.closes_phrase, []
        for length, pitch, spelling, tie, is_unpitched in sound.notes:
            if is_unpitched or (spelling and column.is_percussion):
                remarks[PERCUSSION] += 1
            elif spelling and column.is_cue:
                remarks[CUE_NOTES] += 1
            elif spelling:
                events.append(Event(now, length, pitch, spelling, tie, fermata, None, column.staff, closes))
        if events:
            column.last_note = events[0]
            column.note_count += events[0].tie in (None, "start")
            check_note_count(column.note_count)
            column.events += events
            if column.is_alternative:
                remarks[ALTERNATIVES] += len(events)
        elif fermata or closes:
            column.events.append(Event(now, sound.length, None, fermata=fermata, ends_phrase=closes))
        return events


def _mark_phrase(column: Column, sound: Sound) -> None:
    """A phrase also ends where another opens, unless they share that note."""
    is_elided = sound.opens_phrase and sound.closes_phrase and column.is_in_phrase
    if column.last_note and ((sound.opens_phrase and not is_elided) or not sound.notes):
        column.last_note.ends_phrase = True
    column.is_in_phrase = is_elided or not sound.closes_phrase
