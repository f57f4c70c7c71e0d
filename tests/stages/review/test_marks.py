from random import Random

import polars as pl
import pytest

from patstore import InputError, Warehouse
from patstore.stages.review.marks import Seen, mark
from patstore.store.shown.findings import Findings
from tests.reviewing import FAMILY, OTHER_FAMILY, command, occurrences, warehouse_fixture  # noqa: F401

SONG = f"{FAMILY}_001"


def in_effect(warehouse):
    query = "select song_id, first_note, last_note, label, pattern, mark_id from attached_annotations"
    return sorted(warehouse.sql(query).rows())


def shown(warehouse, family=FAMILY):
    with warehouse.store.read() as connection:
        return Findings.read(connection, [family], plots=False).motifs(family)


def assert_sound(warehouse):
    assert not [check for check in warehouse.check() if check.violations]
    faults = """
        select motif_id from motifs group by all
        having count_if(is_prototype) != 1 or any_value(song_count) != count(distinct song_id)
        union all
        select null from motifs group by family having max(rank) != count(distinct motif_id)
    """
    assert warehouse.sql(faults).is_empty()


def test_a_later_verdict_replaces_the_earlier_and_undo_brings_it_back(warehouse):
    motif, passages = occurrences(warehouse)
    first = warehouse.mark("significant", motif=motif, annotator="Ann")
    significant = in_effect(warehouse)
    assert significant == sorted((*one, "significant", first.pattern, first.mark_id) for one in passages)
    second = warehouse.mark("trivial", motif=motif, annotator="Ann")
    assert in_effect(warehouse) == sorted(
        (*one, "trivial", first.pattern, second.mark_id) for one in passages
    )
    assert "annotations whose notes changed" not in str(warehouse.status().stale)
    with pytest.raises(InputError, match=f"Mark {second.mark_id} has changed"):
        warehouse.undo(first.mark_id)
    assert warehouse.undo() == second
    assert in_effect(warehouse) == significant
    assert warehouse.sql("select distinct source, annotator from annotations").rows() == [("mark", "Ann")]
    warehouse.undo()
    with pytest.raises(InputError, match="no mark to undo"):
        warehouse.undo()


def test_marks_survive_a_rebuild_and_new_motif_ids(warehouse):
    motif, passages = occurrences(warehouse)
    removed = warehouse.mark("remove", motif=motif, passage=passages[0])
    assert set(occurrences(warehouse)[1]) == set(passages[1:])
    assert warehouse.mark("significant", motif=motif).pattern == removed.pattern
    warehouse.mark("new", passage=(SONG, 0, 19), name="opening")
    assert_sound(warehouse)

    source = warehouse.sql("select source from songs where song_id = ?", [SONG]).item()
    warehouse.remove(SONG)
    warehouse.ingest(source, families=pl.DataFrame({"song_id": [SONG], "family": [FAMILY]}))
    warehouse.discover(top=5)
    again, kept = occurrences(warehouse)
    assert again != motif
    assert set(kept) == set(passages[1:])
    assert [one["verdicts"].get("") for one in shown(warehouse)] == [
        "significant",
        *[None] * 4,
        "significant",
    ]
    assert shown(warehouse)[-1]["name"] == "opening"
    assert_sound(warehouse)
    warehouse.undo(removed.mark_id)
    assert set(occurrences(warehouse)[1]) == set(passages)


def test_ranks_close_up_when_a_motif_loses_every_occurrence(warehouse):
    (motif, passages), (second, _) = occurrences(warehouse), occurrences(warehouse, rank=2)
    for passage in passages:
        warehouse.mark("remove", motif=motif, passage=passage)
    assert occurrences(warehouse)[0] == second
    assert_sound(warehouse)


def test_adding_to_a_motif_without_a_verdict_holds_it_significant(warehouse):
    motif, passages = occurrences(warehouse)
    warehouse.mark("add", motif=motif, passage=(SONG, 0, 19))
    assert {row[:4] for row in in_effect(warehouse)} == {
        (*one, "significant") for one in [*passages, (SONG, 0, 19)]
    }
    assert {"passage": (SONG, 0, 19), "origin": "added"} in shown(warehouse)[0]["occurrences"]
    warehouse.mark("remove", motif=motif, passage=(SONG, 0, 19))
    assert len(shown(warehouse)[0]["occurrences"]) == len(passages)


@pytest.mark.thorough
def test_undo_retraces_any_sequence_of_marks(warehouse):
    rng, states = Random(0), []
    for step in range(8):
        states.append((in_effect(warehouse), shown(warehouse)))
        motif = rng.choice(states[-1][1][:2] + states[-1][1][4:])
        motif_id = occurrences(warehouse, rank=motif["rank"])[0]
        target = {"name": motif["pattern"]} if motif["verdicts"] and step % 2 else {"motif": motif_id}
        action, arguments = rng.choice(
            [
                ("significant", target),
                ("trivial", target),
                ("remove", {**target, "passage": rng.choice(motif["occurrences"])["passage"]}),
                ("add", {**target, "passage": (SONG, step, step + 20)}),
                ("new", {"passage": (SONG, 0, 21)}),
            ]
        )
        warehouse.mark(action, **arguments)
        labelled = [(*row[:3], row[4]) for row in in_effect(warehouse)]
        assert len(labelled) == len(set(labelled))
    assert_sound(warehouse)
    for state in reversed(states):
        warehouse.undo()
        assert (in_effect(warehouse), shown(warehouse)) == state


def test_faulty_marks_are_refused_and_store_nothing(warehouse):
    motif, passages = occurrences(warehouse)
    warehouse.mark("new", passage=(SONG, 0, 19), name="mine")
    before = in_effect(warehouse)
    for message, action, arguments in [
        ("is one of", "good", {"motif": motif}),
        ("no motif 9999", "trivial", {"motif": 10**30 - 1}),
        ("either a motif", "trivial", {}),
        ("whole motif", "trivial", {"motif": motif, "passage": passages[0]}),
        ("needs a passage", "remove", {"motif": motif}),
        ("is no occurrence", "remove", {"motif": motif, "passage": (SONG, 0, 19)}),
        ("already an occurrence", "add", {"motif": motif, "passage": passages[0]}),
        ("is of the family", "add", {"motif": motif, "passage": (f"{OTHER_FAMILY}_001", 0, 3)}),
        ("no song 'x'", "new", {"passage": ("x", 0, 3)}),
        ("not 3 to 999", "new", {"passage": (SONG, 3, 999)}),
        ("already has a pattern", "new", {"passage": (SONG, 0, 3), "name": " mine "}),
        ("No pattern 'yours'", "trivial", {"name": "yours"}),
    ]:
        with pytest.raises(InputError, match=message):
            warehouse.mark(action, **arguments)
    assert in_effect(warehouse) == before


def test_marks_go_through_export_and_ingest(warehouse, tmp_path):
    motif, passages = occurrences(warehouse)
    warehouse.mark("remove", motif=motif, passage=passages[1], annotator="@Zoë")
    warehouse.mark("trivial", motif=motif)
    warehouse.mark("new", passage=("round", 1, 6), name='=SUM(1), "two"')
    (table,) = warehouse.export("annotations", tmp_path / "marks.csv")
    assert "'=SUM(1)" in table.read_text("utf-8")

    other = Warehouse(tmp_path / "other.duckdb", jobs=1)
    assert other.ingest(*warehouse.sql("from songs")["source"], annotations=table).ok
    query = "select * exclude (family, segment_id, source, mark_id) from attached_annotations order by all"
    assert other.sql(query).equals(warehouse.sql(query))


def test_marking_from_the_command_line(warehouse):
    motif, passages = occurrences(warehouse)
    place = "{}:{}-{}".format(*passages[1])
    marked = command(warehouse, "mark", "remove", "--motif", motif, "--passage", place)
    assert f"Removed {place} (bar 6) from" in marked.stdout
    assert passages[1] not in occurrences(warehouse)[1]
    assert command(warehouse, "undo").returncode == 0
    assert occurrences(warehouse)[1] == passages
    refused = command(warehouse, "undo")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)


def test_kin_are_accepted_and_rejected_one_by_one_and_survive_an_export(warehouse, tmp_path):
    before = shown(warehouse, OTHER_FAMILY)
    _, (liked, other, *_) = occurrences(warehouse, OTHER_FAMILY)
    with pytest.raises(InputError, match="No passage has been named 'sigh'"):
        warehouse.mark("accept", name="sigh", passage=liked)
    warehouse.mark("new", name="sigh", passage=(SONG, 1, 4))
    first = warehouse.mark("accept", name="sigh", passage=other)
    warehouse.mark("accept", name="sigh", passage=liked)
    warehouse.undo(first.mark_id)  # It needn't be the last.
    assert (
        command(
            warehouse, "mark", "reject", "--name", "sigh", "--passage", "{}:{}-{}".format(*other)
        ).returncode
        == 0
    )
    warehouse.mark("trivial", name="sigh", family=OTHER_FAMILY)
    assert [row[:4] for row in in_effect(warehouse)] == sorted(
        [(SONG, 1, 4, "significant"), (*liked, "trivial"), (*other, "unrelated")]
    )
    assert shown(warehouse, OTHER_FAMILY)[:-1] == before
    assert_sound(warehouse)

    (exported,) = warehouse.export("annotations", tmp_path / "marks.csv")
    while warehouse.sql("from marks").height:
        warehouse.undo()
    assert warehouse.ingest(annotations=exported).ok
    assert (*other, "unrelated") in [row[:4] for row in in_effect(warehouse)]
    assert shown(warehouse, OTHER_FAMILY) == before


def test_a_trivial_motif_that_returns_a_note_shorter_is_left_out(warehouse):
    motif_id, passages = occurrences(warehouse)
    longer = Seen("longer", None, [(song, first - 1, last) for song, first, last in passages])
    made = mark(warehouse.store, "trivial", motif=longer)
    assert motif_id in warehouse.motifs()["motif_id"]  # The list that it was marked in stays as it is.
    assert passages[0] not in warehouse.discover(top=5).select("song_id", "first_note", "last_note").rows()
    assert_sound(warehouse)
    warehouse.undo(made.mark_id)
    assert passages[0] in warehouse.motifs().select("song_id", "first_note", "last_note").rows()
