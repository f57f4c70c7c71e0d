"""Marking in the server's page: no click is lost, and each is for what was on the screen."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from patstore.store import connection
from tests.reviewing import FAMILY, OTHER_FAMILY, occurrences, served, warehouse_fixture  # noqa: F401
from tests.warehouses import spans
from tests.web.browsing import (
    all_drawn,
    choose,
    coloured,
    listed,
    press,
    ranking,
    select,
    settle,
    stored_ranking,
    visit,
)

SONG = f"{FAMILY}_001"


def actions(warehouse):
    return warehouse.sql("select action from marks order by mark_id")["action"].to_list()


def marked(warehouse, condition):
    return sorted(
        warehouse.sql(
            f"select song_id, first_note, last_note from attached_annotations where {condition}"
        ).rows()
    )


@contextmanager
def locked(warehouse):
    hold = "import duckdb, sys; held = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    line = [sys.executable, "-c", hold, warehouse.path]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield


def test_a_burst_of_clicks_shows_at_once_and_is_saved_in_order(page, warehouse, address):
    before = {rank: occurrences(warehouse, rank=rank)[1] for rank in (1, 2, 3, 4)}
    visit(page, address, family=FAMILY)
    held, clicked = [], []
    page.route(
        "**/api/mark?*", lambda route: held.append(route), times=1
    )  # Nothing is saved until this goes on.
    for rank, verdicts in zip(before, ["STSTS", "TSTST", "SSTTS", "TTSST"], strict=True):
        choose(page, rank)
        for letter in verdicts:
            clicked.append({"S": "significant", "T": "trivial"}[letter])
            press(page, clicked[-1].capitalize())
            expect(page.locator(".ranking .chosen .verdict")).to_have_text(clicked[-1])
    choose(page, 1)
    press(page, "Retrain")
    box = page.get_by_role("button", name="Remove").first.bounding_box()
    page.mouse.dblclick(box["x"] + 5, box["y"] + 5, delay=40)  # The second mustn't land on the next card.
    expect(page.locator(".removed")).to_have_count(1)
    assert (listed(page), actions(warehouse)) == (sorted(before[1][1:]), [])

    held[0].continue_()
    settle(page)
    assert actions(warehouse) == [*clicked, "remove"]
    assert marked(warehouse, "label = 'significant'") == sorted(before[1][1:] + before[3])
    assert marked(warehouse, "label = 'trivial'") == sorted(before[2] + before[4])
    assert marked(warehouse, "label = 'rejected'") == before[1][:1]
    assert ranking(page) == stored_ranking(warehouse, FAMILY)
    expect(page.locator("#saving")).to_have_text("All saved")


@pytest.mark.thorough
def test_a_click_survives_a_drawing_between_press_and_release(page, warehouse, address):
    visit(page, address, family=FAMILY)
    held = []
    for target in (page.get_by_role("button", name="Trivial"), page.locator(".ranking .motif a").nth(1)):
        page.route("**/api/mark?*", lambda route: held.append(route), times=1)
        press(page, "Significant")
        target.hover()
        page.mouse.down()
        with page.expect_response("**/api/family?*"):
            held.pop().continue_()
        page.wait_for_timeout(100)
        page.mouse.up()
        settle(page)
    expect(page.locator(".ranking .chosen .badge")).to_have_text("2")
    assert actions(warehouse) == ["significant", "trivial", "significant"]

    page.get_by_role("button", name="Trivial").dblclick(delay=80)
    page.get_by_role("link", name="Marks (4)").click()
    settle(page)
    page.locator(".mark button").first.dblclick(delay=80)
    settle(page)
    assert actions(warehouse) == ["significant", "trivial", "significant"]


@pytest.mark.thorough
def test_a_mark_after_a_retraining_in_another_tab_is_for_what_was_on_screen(new_page, warehouse, address):
    one, other = new_page(), new_page()
    _, passages = occurrences(warehouse, rank=3)
    visit(other, address, family=FAMILY, motif=3)
    visit(one, address, family=FAMILY)
    press(one, "Trivial")
    expect(other.locator(".ranking .verdict")).to_have_text("trivial")
    seen = ranking(other)
    press(one, "Retrain")
    settle(one)
    assert stored_ranking(warehouse, FAMILY)[2] != seen[2]

    expect(other.locator("#banner")).to_contain_text("The list has changed")
    assert ranking(other) == seen
    press(other, "Significant")
    settle(other)
    assert marked(warehouse, "label = 'significant'") == sorted(passages)
    expect(other.locator("#message")).to_contain_text("The list has changed")
    assert ranking(other) == stored_ranking(warehouse, FAMILY)
    other.reload()
    settle(other)
    assert set(passages) <= set(listed(other))
    expect(other.locator(".ranking .chosen .verdict")).to_have_text("significant")


def test_add_goes_to_the_chosen_pattern_and_messages_speak_of_the_page(new_page, warehouse, address):
    page = new_page(refused=True)
    visit(page, address, family=FAMILY, view="songs")
    for name, notes in (("<i>fall</i>", (20, 23)), ("ascent", (1, 3))):
        select(page, *notes)
        page.get_by_label("The new pattern's name").fill(name)
        page.keyboard.press("Enter")
        if name != "ascent":
            page.locator(".ranking").get_by_role("link", name=name).click()
    select(page, 8, 11)
    page.locator("#selection button", has_text="Add to").filter(has_text="<i>fall</i>").click()
    settle(page)
    assert marked(warehouse, "pattern = '<i>fall</i>'") == [(SONG, 8, 11), (SONG, 20, 23)]
    assert marked(warehouse, "pattern = 'ascent'") == [(SONG, 1, 3)]
    expect(page.locator(".ranking .chosen a")).to_have_text("<i>fall</i>")

    page.get_by_role("link", name="Marks (3)").click()
    page.locator(".mark", has_text="new pattern <i>fall</i>").get_by_role("button").click()
    later = page.locator(".mark .heading").first.inner_text().partition("\n")[0]
    expect(page.locator("#waiting")).to_contain_text(f"First undo “{later}”")
    assert not re.search(r"[Mm]ark \d", page.locator("#waiting").inner_text())
    press(page, "Dismiss")

    for _ in range(3):
        press(page, "Undo")
    visit(page, address, family=FAMILY)
    page.get_by_role("button", name="Remove").first.click()
    press(page, "Retrain")
    expect(page.locator("#waiting")).to_contain_text("Mark some motifs as significant or trivial")
    assert not re.search("`|patstore", page.locator("#waiting").inner_text())
    assert actions(warehouse) == ["remove"]


def test_retraining_shows_what_moved_is_true_to_the_marks_and_can_be_taken_back(page, warehouse, address):
    visit(page, address, family=FAMILY)
    _, liked = occurrences(warehouse, rank=4)
    _, trivial = occurrences(warehouse)
    for rank, verdict in ((1, "Trivial"), (4, "Significant")):
        choose(page, rank)
        press(page, verdict)
    settle(page)
    before, earlier = ranking(page), spans(warehouse.motifs())
    lists = {family: stored_ranking(warehouse, family) for family in (FAMILY, OTHER_FAMILY)}
    press(page, "Retrain")
    settle(page)
    assert before != ranking(page) == stored_ranking(warehouse, FAMILY)
    assert set(liked) <= set(listed(page))
    assert "added by" not in page.locator(".ranking").inner_text()

    page.get_by_role("link", name="Songs").last.click()
    query = """
        select distinct piece_id, note_id from motifs join motif_notes using (occurrence_id)
        where family = ? and verdict is distinct from 'trivial'
    """
    with all_drawn(page):
        lit = page.eval_on_selector_all(
            ".song .lit",
            "notes => notes.map(note => [note.closest('.song').dataset.piece, +note.dataset.note])",
        )
    assert set(map(tuple, lit)) == set(warehouse.sql(query, [FAMILY]).rows())
    assert any((song, first) not in map(tuple, lit) for song, first, _ in trivial)

    page.get_by_role("link", name="See what moved").click()
    rows = page.locator(".moves", has_text="synthetic 0001").locator("tr:has(td)")
    expect(rows.first).to_be_visible()
    moved = [row.locator("td").all_inner_texts() for row in rows.all()]
    now = stored_ranking(warehouse, FAMILY)
    assert [str(1 + [row[1] for row in now].index("significant"))] == [
        row[1] for row in moved if row[0] == "4"
    ]
    assert [row[2] for row in moved if row[0] == "1"] in (["down"], ["gone"])
    changed = sum(
        [row[0] for row in stored_ranking(warehouse, name)] != [row[0] for row in lists[name]]
        for name in lists
    )
    assert page.locator(".moves").count() >= changed
    press(page, "Restore the earlier list")
    settle(page)
    assert spans(warehouse.motifs()) == earlier
    assert (actions(warehouse), warehouse.sql("from models").height) == (["trivial", "significant"], 0)


@pytest.mark.thorough
def test_a_motif_that_only_its_mark_keeps_has_its_own_notes_on_its_card(page, warehouse, address):
    _, passages = occurrences(warehouse, rank=4)
    assert passages[0] != min(passages)
    visit(page, address, family=FAMILY, motif=4)
    name = page.locator(".ranking .chosen a").inner_text()
    press(page, "Significant")
    settle(page)
    warehouse.discover(top=1)
    page.get_by_role("button", name="Show the new list").click()
    card = page.locator(".ranking .chosen")
    expect(card).to_contain_text(f"{len(passages)} occurrences · in 6 of 6 songs · kept by its mark")
    expect(card.locator("a")).to_have_text(name)
    assert coloured(page)[0][0] == passages[0]
    settle(page, drawn=True)
    drawn = card.locator(".lit").evaluate_all("notes => [...new Set(notes.map(note => +note.dataset.note))]")
    assert drawn == list(range(passages[0][1], passages[0][2] + 1))


@pytest.mark.thorough
def test_marks_wait_for_another_programs_lock(new_page, warehouse, address, monkeypatch):
    monkeypatch.setattr(connection, "LOCK_WAIT_SECONDS", 0.1)
    page = new_page(refused=True)
    visit(page, address, family=FAMILY)
    page.on("dialog", lambda dialog: dialog.accept())
    with locked(warehouse):
        press(page, "Significant")
        choose(page, 2)
        press(page, "Trivial")
        expect(page.locator("#waiting")).to_contain_text(re.compile("is in use by .* 2 changes are waiting"))
        page.reload()
        expect(page.locator("main .notice")).to_contain_text("is in use by")
    expect(page.locator(".ranking .verdict")).to_have_text(["significant", "trivial"])
    settle(page)
    assert actions(warehouse) == ["significant", "trivial"]
    expect(page.locator("#waiting")).to_be_empty()


@pytest.mark.thorough
def test_marks_wait_for_a_restarted_server(new_page, warehouse):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    page = new_page(refused=True)
    with served(warehouse, port) as address:
        visit(page, address, family=FAMILY)
        press(page, "Trivial")
        settle(page)
    press(page, "Significant")
    page.get_by_role("button", name="Remove").first.click()
    expect(page.locator("#waiting")).to_contain_text(re.compile("doesn't answer.* 2 changes are waiting"))
    with served(warehouse, port):
        settle(page)
        assert actions(warehouse) == ["trivial", "significant", "remove"]
        assert ranking(page) == stored_ranking(warehouse, FAMILY)


def test_collecting_a_patterns_kin_across_families(page, warehouse, address):
    untouched = spans(warehouse.motifs())
    _, [(song, first, last), *_] = occurrences(warehouse)
    visit(page, address, family=FAMILY, view="songs", song=song)
    select(page, first, last)
    page.get_by_label("The new pattern's name").fill("sigh")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Collect its kin").click()
    expect(page.locator(".kin .card").first).to_be_visible()
    kin = [passage for passage, _ in coloured(page, ".kin .card")]
    hits = (
        warehouse.search(passage=(song, first, last), top=25)
        .select("song_id", "first_note", "last_note")
        .rows()
    )
    assert kin == hits[1:]
    far = next(at for at, passage in enumerate(kin) if at > 3 and not passage[0].startswith(FAMILY))
    page.keyboard.press("r")
    press(page, "Undo")  # The next key is for the same passage again.
    settle(page)
    for key in ("a", "r", "ArrowRight", "a"):
        page.keyboard.press(key)
    page.locator(".kin .card").nth(far).get_by_role("button", name="Accept").click()
    settle(page)
    assert marked(warehouse, "label = 'significant'") == sorted(
        [(song, first, last), kin[0], kin[3], kin[far]]
    )
    assert marked(warehouse, "label = 'unrelated'") == [kin[1]]
    assert listed(page, ".kin .accepted") == sorted([kin[0], kin[3], kin[far]])
    assert warehouse.motifs().filter(name="sigh")["family"].n_unique() == 2
    assert (
        spans(warehouse.motifs().filter(is_added=False)) == untouched
    )  # No other motif loses what was rejected.
