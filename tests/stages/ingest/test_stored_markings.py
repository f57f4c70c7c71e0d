"""Tempos and clefs follow their piece."""

import pytest

from patstore import Warehouse
from patstore.stages.remove import remove
from tests.ingest.scores import abc
from tests.ingest.warehouse import Desk
from tests.warehouses import broken_checks

CLEFS = [("duet", 1, 0, "G2"), ("duet", 2, 0, "F4")]


def duet(speed=100, clef="bass", last="c"):
    body = f"V:1 clef=treble\nCDEF|GAB{last}|cBAG|\nV:2 clef={clef}\nC,G,E,G,|F,A,D,G,|C,4|"
    return abc(body, f"Q:1/4={speed}\nM:4/4\nL:1/4\nK:C")


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.write("duet.abc", duet())
    desk.ingest()
    yield desk
    assert broken_checks(Warehouse(desk.store.path)) == []


def stored(desk):
    return desk.store.rows("from tempos order by all"), desk.store.rows("from clefs order by all")


def test_an_edit_of_them_alone_leaves_the_songs_in_place(desk):
    assert stored(desk) == ([("duet", 0, 100, None)], CLEFS)
    songs = desk.store.rows("from songs order by all")
    desk.write("duet.abc", duet(60, "alto"))
    assert desk.ingest().songs_changed == 2
    assert stored(desk) == ([("duet", 0, 60, None)], [CLEFS[0], ("duet", 2, 0, "C3")])
    desk.write("duet.abc", duet(60, "alto") + "% A comment.\n")
    assert desk.ingest().songs_changed == 0
    desk.write("duet.abc", duet(0, "none"))
    desk.ingest()
    assert stored(desk) == ([], CLEFS[:1])
    assert desk.store.rows("from songs order by all") == songs


def test_they_outlast_a_rename_a_copy_and_an_edit_of_the_notes(desk):
    before = stored(desk)
    (desk.folder / "duet.abc").rename(desk.folder / "moved.abc")
    desk.ingest()
    desk.write("backup/moved.abc", duet())
    desk.ingest()
    (desk.folder / "moved.abc").unlink()
    desk.ingest()
    assert stored(desk) == before
    desk.write("backup/moved.abc", duet(last="d"))
    desk.ingest()
    assert stored(desk) == before


def test_they_leave_and_return_with_their_songs(desk):
    before = stored(desk)
    remove(desk.store, ["duet"])
    assert stored(desk) == (before[0], CLEFS[1:])
    remove(desk.store, ["duet~2"])
    assert stored(desk) == ([], [])
    desk.ingest()
    assert stored(desk) == before


@pytest.mark.parametrize("speed", [60, 70])
def test_a_labelled_piece_that_takes_a_twins_place_takes_its_tempo(desk, speed):
    desk.write("twin.abc", duet(60))
    desk.ingest(families=desk.table("song_id,family\nduet,pair\n"))
    (desk.folder / "duet.abc").unlink()
    desk.write("twin.abc", duet(speed))
    desk.ingest()
    assert stored(desk) == ([("duet", 0, speed, None)], CLEFS)
