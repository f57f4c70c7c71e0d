import base64
import gzip
import subprocess
import sys

import polars as pl
import pytest

from patstore import InputError
from patstore.music.frames import SPAN
from patstore.web import contents
from patstore.web.page import packed_parts
from tests.reviewing import FAMILY, OTHER_FAMILY, command, occurrences, warehouse_fixture  # noqa: F401


def packed_index(path):
    return gzip.decompress(base64.b64decode(packed_parts(path.read_text("utf-8"))["index"])).decode()


def test_run_ends_with_the_reports_path(warehouse):
    path = warehouse.path.with_name("tunes-report.html")
    assert command(warehouse, "run", "--top", 4).stdout.endswith(f"Report: {path}\n")
    assert str(warehouse.path.parent.parent) not in packed_index(path)


def test_a_current_report_is_left_alone_without_loading_its_contents(warehouse):
    path = warehouse.report()
    written = path.stat().st_mtime_ns
    script = "import sys, patstore; patstore.Warehouse(sys.argv[1]).report(); print(*sys.modules)"
    assert b"patstore.web.contents" not in subprocess.check_output(
        [sys.executable, "-c", script, warehouse.path]
    )
    assert path.stat().st_mtime_ns == written
    warehouse.mark("trivial", motif=occurrences(warehouse)[0])
    assert "as trivial" in packed_index(warehouse.report())
    warehouse.undo()
    assert "as trivial" not in packed_index(warehouse.report())


def test_missing_motifs_are_found_as_the_others_were(warehouse, tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text("[candidates]\nmax_notes = 5\n")
    kept = warehouse.discover(recipe, top=2).filter(family=FAMILY)
    recipe.unlink()
    warehouse.remove(f"{OTHER_FAMILY}_001")
    warehouse.report()
    motifs = warehouse.motifs()
    assert motifs.filter(family=FAMILY).equals(kept)
    assert motifs.filter(family=OTHER_FAMILY)["rank"].max() == 2
    assert warehouse.sql("select max_by(pipeline, run_id) from discoveries").item() == "mine"


def test_a_report_can_hold_chosen_families(warehouse, tmp_path):
    text = packed_index(warehouse.report(tmp_path / "new" / "one.html", families=[FAMILY]))
    assert FAMILY in text
    assert OTHER_FAMILY not in text
    with pytest.raises(InputError, match="no family 'x'"):
        warehouse.report(families=["x"])
    with pytest.raises(InputError, match="the warehouse itself"):
        warehouse.report(warehouse.path)


def test_a_warehouse_without_songs_has_no_report(warehouse):
    warehouse.remove(*warehouse.sql("from songs")["song_id"])
    with pytest.raises(InputError, match="has no songs"):
        warehouse.report()


@pytest.mark.thorough
def test_only_changed_families_are_written_again_and_the_report_is_as_a_new_one(
    warehouse, tmp_path, monkeypatch
):
    written, notation_data = [], contents.notation_data
    monkeypatch.setattr(
        contents, "notation_data", lambda music, name: written.append(name) or notation_data(music, name)
    )
    song, (motif, passages) = f"{FAMILY}_001", occurrences(warehouse)
    rejected = pl.DataFrame([(*passages[1], "x", "rejected")], [*SPAN, "pattern", "label"], orient="row")
    warehouse.report()
    for change, expected in [
        (lambda: warehouse.mark("trivial", motif=motif), [FAMILY]),
        (warehouse.undo, [FAMILY]),
        (lambda: warehouse.ingest(annotations=rejected), [FAMILY]),
        (lambda: warehouse.ingest(metadata=pl.DataFrame({"song_id": [song], "title": ["New"]})), [FAMILY]),
        (lambda: warehouse.remove(f"{OTHER_FAMILY}_002"), [OTHER_FAMILY]),
        (warehouse.formulas, []),
    ]:
        change()
        written.clear()
        path = warehouse.report()
        assert written == expected
        assert path.read_bytes() == warehouse.report(tmp_path / "new.html", force=True).read_bytes()
