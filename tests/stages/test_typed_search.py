"""Typed queries, and the songs that are kept between searches."""

import json
import logging
import shutil
import subprocess
import sys

import numpy as np
import pytest

from patstore import InputError, Warehouse
from patstore.music.pitch import STEPS, Pitch
from patstore.stages import search as stage
from patstore.stages.search import readings, search
from tests.warehouses import patstore

TUNES = {"up": "G3 A B2 c4 z E", "down": "G A B C z d", "flat": "D G A2 _B c3 E", "turn": "e ^F2 G A3 c"}


def write(folder, name, notes):
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.abc").write_text(f"X:1\nL:1/8\nK:C\n{notes}|]\n")


@pytest.fixture
def warehouse(tmp_path):
    for name, notes in TUNES.items():
        write(tmp_path / "tunes", name, notes)
    warehouse = Warehouse(tmp_path / "w.duckdb", jobs=1)
    warehouse.ingest(tmp_path / "tunes", family_from="file")
    return warehouse


def places(hits):
    return hits.select("song_id", "first_note", "last_note").rows()


def test_the_command_tells_both_readings_and_the_text_that_it_offers_finds_the_other(warehouse):
    first = patstore("search", "G A Bb c", "-w", warehouse.path)
    read, offered = first.stderr.splitlines()
    assert read == "Read as ABC: G4 A4 B4 B5 C5." and "G4 A4 B♭4 C5" in offered
    second = patstore("search", offered.split('"')[1], "--format", "json", "-w", warehouse.path)
    assert second.stderr == "Read as note names: G4 A4 B♭4 C5.\n"
    assert [json.loads(second.stdout)[0][name] for name in ("song_id", "distance")] == ["flat", 0]
    refused = patstore("search", "F# G A", "--rhythm", "-w", warehouse.path)
    assert refused.returncode == 1 and "state no rhythm" in refused.stderr


def test_python_shows_the_reading_without_any_logging_set_up(warehouse):
    script = "import sys, patstore; patstore.Warehouse(sys.argv[1]).search('G A B c')"
    run = subprocess.run(
        [sys.executable, "-c", script, warehouse.path], capture_output=True, text=True, check=True
    )
    assert (run.stdout, run.stderr) == ("", "Read as ABC: G4 A4 B4 C5.\n")


def test_a_reading_is_searched_alone_and_silently(warehouse, caplog):
    caplog.set_level(logging.INFO, "patstore")
    found = [search(warehouse.store, melody=one, top=1) for one in readings(warehouse.store, "G A B C")]
    assert [places(hits) for hits in found] == [[("down", 0, 3)], [("up", 0, 3)]]
    assert not caplog.records


def test_embed_tells_its_reading(built, caplog):
    caplog.set_level(logging.INFO, "patstore")
    assert built.embed("G A H c")["vector"].equals(built.embed("L:1/4 G A B c")["vector"])
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING", "INFO"]


def test_a_name_that_is_also_abc_is_searched_both_ways(warehouse):
    warehouse.mark("new", passage=("up", 0, 3))
    hits = warehouse.search("G A B C", top=4)
    assert places(hits)[:2] == [("down", 0, 3), ("up", 0, 3)]
    assert hits["reading"].to_list()[:2] == ["abc", "motif"]
    covered = [(song, note) for song, first, last in places(hits) for note in range(first, last + 1)]
    assert len(covered) == len(set(covered))
    abc, motif = readings(warehouse.store, "G A B C")
    assert [readings(warehouse.store, one.text)[0].kind for one in (abc, motif)] == ["abc", "motif"]
    assert "reading" not in warehouse.search("G A B C", rhythm=True).columns
    assert warehouse.search("G A B C", inverted=True).columns[-2:] == ["transformation", "reading"]


def test_a_motif_leads_abc_of_its_own_shape_whatever_its_rhythm(warehouse):
    warehouse.mark("new", passage=("up", 0, 2))
    (reading,) = readings(warehouse.store, "G A B")
    for query in ("G A B", reading):
        assert places(search(warehouse.store, melody=query, top=2)) == [("up", 0, 2), ("down", 0, 2)]


def test_patterns_that_share_a_name_of_the_users_are_all_found(warehouse):
    for passage in (("turn", 0, 2), ("flat", 2, 5)):
        warehouse.mark("new", passage=passage, name="Hans' F# call")
    assert set(places(warehouse.search("Hans'\xa0F♯ call", top=2))) == {("turn", 0, 2), ("flat", 2, 5)}
    assert places(warehouse.search("Hans' F# call", top=1, where="song_id = 'turn'")) == [("turn", 0, 2)]
    with pytest.raises(InputError, match="state no rhythm"):
        warehouse.search("Hans' F# call", rhythm=True)


def test_every_motif_is_found_by_its_name(built):
    for (name,), prototypes in built.motifs().filter(is_prototype=True).group_by("name"):
        printed = name.replace("#", "♯").replace("b", "♭").replace(" notes)", "\xa0notes)")
        assert set(places(prototypes)) <= set(places(built.search(printed, top=2 * prototypes.height)))


def _plain(pitch):
    return pitch.name[:-1]


def _german(pitch):
    special = {"B": "H", "Bb": "B", "Eb": "Es", "Ab": "As", "B#": "His"}
    return special.get(_plain(pitch), pitch.step + {1: "is", 0: "", -1: "es"}[pitch.alter])


def _abc(pitch):
    marks = "'" * (pitch.octave - 4) + "," * (4 - pitch.octave)
    return "_=^"[pitch.alter + 1] + pitch.step + marks


STYLES = {
    "abc": _abc,
    "octaves": lambda pitch: pitch.name,
    "capitals": _plain,
    "small": lambda pitch: _plain(pitch).lower(),
    "signs": lambda pitch: _plain(pitch).replace("#", "♯").replace("b", "♭"),
    "german": _german,
}


def random_melody(rng):
    heights = 32 + rng.integers(-3, 4, rng.integers(5, 9)).cumsum()
    alters = rng.choice([0, 0, 0, -1, 1], len(heights)) * rng.integers(2)
    return [Pitch(STEPS[at % 7], int(alter), int(at // 7)) for at, alter in zip(heights, alters, strict=True)]


@pytest.mark.thorough
def test_random_melodies_are_found_in_every_style(tmp_path):
    rng = np.random.default_rng(0)
    melodies = {f"tune{number}": random_melody(rng) for number in range(12)}
    for name, pitches in melodies.items():
        write(tmp_path / "tunes", name, " ".join(f"{_abc(pitch)}{rng.integers(1, 4)}" for pitch in pitches))
    warehouse = Warehouse(tmp_path / "w.duckdb", jobs=1)
    warehouse.ingest(tmp_path / "tunes")
    for name, pitches in melodies.items():
        for style, spell in STYLES.items():
            if style == "german" and "B" in map(spell, pitches) and "H" not in map(spell, pitches):
                continue  # Nothing need say that such a text is German.
            text = " ".join(map(spell, pitches))
            (meant,) = [
                one
                for one in readings(warehouse.store, text)
                if np.array_equal(
                    *(
                        np.diff(each)
                        for each in (
                            [note.pitch for note in one.song.notes],
                            [pitch.midi for pitch in pitches],
                        )
                    )
                )
            ]
            hits = warehouse.search(meant.text, top=1)
            assert places(hits) == [(name, 0, len(pitches) - 1)], text
            assert meant.kind == "abc" or hits["distance"][0] == 0


def test_songs_are_read_again_only_when_they_have_changed(warehouse, tmp_path, monkeypatch):
    reads, read_melodies = [], stage.read_melodies
    monkeypatch.setattr(
        stage, "read_melodies", lambda connection: reads.append(1) or read_melodies(connection)
    )

    def exact():
        return warehouse.search("names: C4 C5 C4 B4").filter(distance=0)["song_id"].to_list()

    assert exact() == []
    warehouse.mark("new", passage=("up", 0, 3))
    assert exact() == [] and len(reads) == 1

    # A twin has the same history, ids and note counts, and other notes.
    twin = shutil.copy(warehouse.path, tmp_path / "twin.duckdb")
    for path, notes in ((warehouse.path, "C c C B z d"), (twin, "C c C A z d")):
        write(tmp_path / "tunes", "down", notes)
        assert patstore("ingest", tmp_path / "tunes", "-w", path).returncode == 0
    assert len(exact()) == 1
    shutil.copy(twin, warehouse.path)
    assert exact() == [] and len(reads) == 3
