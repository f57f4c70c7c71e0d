"""Chant has no rhythm, and voices have names, in all that is shown."""

import json
from xml.etree import ElementTree

import polars as pl
import pytest

from patstore import InputError, Warehouse
from patstore.music.phrases import with_guesses
from patstore.store.shown.music import Music
from patstore.web.family import notation_data
from tests.melodies import melody

CHANT = "1---" + "df--fe--c---d--fg--hijh---g--f--e---" * 2 + "d---4"
DUET = pl.DataFrame(
    {
        "song_id": "duet",
        "voice": ["Violin"] * 12 + ["Viola"] * 12,
        "onset": [*range(0, 24, 2)] * 2,
        "duration": 2,
        "pitch": [72, 79, 77, 76, 74, 84] * 2 + [48, 55, 53, 52, 50, 60] * 2,
    }
)


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("chant") / "w.duckdb", jobs=1)
    assert warehouse.ingest(pl.DataFrame({"id": ["ave"], "volpiano": [CHANT]}), DUET).ok
    return warehouse


def test_a_chant_is_searched_by_its_pitches_alone(warehouse):
    assert warehouse.search("D3 F F4 E/ C2 D", top=1).select("song_id", "distance").row(0) == ("ave", 0)
    assert set(warehouse.search("C C C C", rhythm=True, top=50)["voice"]) == {"Violin", "Viola"}
    with pytest.raises(InputError, match="ave has no rhythm"):
        warehouse.search(passage=("ave", 0, 3), rhythm=True)


def test_exports_and_pages_show_a_chant_without_times_and_a_voice_by_its_name(warehouse, tmp_path):
    motifs = json.loads(warehouse.export("motifs", tmp_path / "motifs.json")[0].read_text("utf-8"))
    shown = {
        (one["voice"], one["instruments"], one["onset"] is None)
        for motif in motifs
        for one in motif["occurrences"]
    }
    assert shown == {(None, None, True), ("Violin", "Violin + Viola", False)}

    notes = pl.read_parquet(warehouse.export("notes", tmp_path / "notes.parquet")[0])
    assert notes["onset"].is_null().equals(notes["song_id"] == "ave")
    assert notes["duration"].is_null().equals(notes["song_id"] == "ave")

    score = ElementTree.parse(warehouse.export("motifs", tmp_path / "ave.musicxml", families=["ave"])[0])
    assert [note.findtext("stem") for note in score.iter("note")] == ["none"] * 29
    assert [line.text for line in score.iter("bar-style")][:-1] == ["none"] * (
        len(score.findall(".//measure")) - 1
    )
    assert (score.findtext(".//fifths"), score.find(".//beats")) == ("0", None)

    with warehouse.store.read() as connection:
        (piece,) = notation_data(Music.read(connection, "family", ["ave"]), "ave")
    assert not piece["has_rhythm"] and not piece["guesses"]
    assert "".join(piece["staves"][0]["layers"]).count('stem.len="0"') == 29


def test_no_accents_or_phrases_are_guessed_without_rhythm():
    guessed = with_guesses(melody([60, 62, 64] * 20).with_columns(has_rhythm=False))
    assert guessed.select("beat_strength", "phrase").n_unique() == 1
