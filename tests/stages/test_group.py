import subprocess
import sys
from unittest.mock import patch

import pytest

from patstore.demo.synthetic import generate, write_corpus
from patstore.errors import WarehouseError
from patstore.grouping import aligner, families
from patstore.runtime.workers import Workers
from patstore.stages import group
from patstore.stages.remove import remove
from tests.ingest.warehouse import Desk
from tests.settings import grouping_settings

CORPUS = generate(3, 5)
SONGS = CORPUS.songs["song_id"].to_list()
NEIGHBOURS = "from song_neighbours order by song_id, rank"


@pytest.fixture
def desk(tmp_path):
    write_corpus(CORPUS, tmp_path)
    desk = Desk(tmp_path)
    desk.ingest()
    return desk


def regroup(desk, jobs=1, **settings):
    """Group, and return how many groupings the ledger then has."""
    group.group_songs(desk.store, grouping_settings(**settings), Workers(jobs))
    return desk.value("select count(*) from runs where stage = 'group'")


def test_families_and_neighbours_are_stored(desk):
    assert regroup(desk) == 1
    assert desk.store.rows("select song_count, inferred from families") == [(5, True)] * 3
    assert desk.value("select count(*) from song_neighbours") == 15 * 10
    family = desk.songs("family")
    assert all(
        family[song] == family[other] for song, other, rank, _ in desk.store.rows(NEIGHBOURS) if rank < 5
    )


def test_given_families_win_and_gain_no_song(desk):
    regroup(desk)
    table = f"song_id,family\n{SONGS[0]},{SONGS[4]}\n" + "".join(f"{song},mine\n" for song in SONGS[1:4])
    desk.ingest(families=desk.table(table))
    regroup(desk)
    family = desk.songs("family")
    assert [family[song] for song in SONGS[:5]] == [
        SONGS[4],
        "mine",
        "mine",
        "mine",
        f"{SONGS[4]} (inferred)",
    ]
    assert [desk.songs("family_source")[song] for song in SONGS[3:5]] == ["table", "inferred"]
    assert desk.value("select count(distinct song_id) from song_neighbours") == 15


def test_only_a_change_groups_again_and_other_families_keep_their_names(desk):
    assert [regroup(desk), regroup(desk), regroup(desk, neighbours=3)] == [1, 1, 2]
    before = desk.songs("family")
    remove(desk.store, SONGS[:4])
    assert regroup(desk, neighbours=3) == 3
    assert desk.songs("family") == {song: before[song] for song in SONGS[5:]} | {SONGS[4]: SONGS[4]}
    remove(desk.store, SONGS[4:-1])
    assert regroup(desk) == 4 and desk.store.rows(NEIGHBOURS) == []
    remove(desk.store, SONGS[-1:])
    assert regroup(desk) == 4


def test_a_new_song_costs_only_its_own_alignments_and_gives_the_same_result(desk):
    regroup(desk)
    whole = desk.songs("family"), desk.store.rows(NEIGHBOURS)
    remove(desk.store, SONGS[:1])
    regroup(desk)
    desk.ingest()
    with patch.object(aligner, "similarities_in_any_form", wraps=aligner.similarities_in_any_form) as aligned:
        regroup(desk)
    assert aligned.called
    for (profiles, pairs), _ in aligned.call_args_list:
        assert (profiles.song_id.to_numpy()[pairs] == SONGS[0]).any(axis=1).all()
    assert (desk.songs("family"), desk.store.rows(NEIGHBOURS)) == whole
    assert desk.value("select count(*) from song_alignments where not is_mirrored") == 15 * 14 / 2


def test_nothing_heavy_loads_when_nothing_changed(desk):
    regroup(desk)
    script = """
import sys
from patstore.stages.group import Store, Workers, group_songs
from tests.settings import grouping_settings
group_songs(Store(sys.argv[1]), grouping_settings(), Workers())
print({"numba", "polars", "pyarrow", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script, desk.store.path], text=True) == "set()\n"


def test_processes_give_the_same_result(desk, monkeypatch):
    regroup(desk)
    alone = desk.songs("family"), desk.store.rows(NEIGHBOURS)
    monkeypatch.setattr(aligner, "_BATCH_PAIRS", 10)
    with patch.object(Workers, "_spread", autospec=True, side_effect=Workers._spread) as spread:
        assert regroup(desk, jobs=2, max_notes=201) == 2
    assert spread.called
    assert (desk.songs("family"), desk.store.rows(NEIGHBOURS)) == alone


def test_songs_that_change_meanwhile_leave_nothing_stored(desk, monkeypatch):
    def interrupted(*arguments, infer=families.infer_families):
        remove(desk.store, SONGS[:1])
        return infer(*arguments)

    monkeypatch.setattr(families, "infer_families", interrupted)
    with pytest.raises(WarehouseError, match="changed while"):
        regroup(desk)
    assert set(desk.songs("family").values()) == {None} and desk.store.rows(NEIGHBOURS) == []
