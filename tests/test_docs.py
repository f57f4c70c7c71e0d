"""The docs' examples run, their links lead somewhere, and their reference tables are fresh."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.main import get_command

from patstore import Warehouse
from patstore.cli.main import app
from patstore.features.building import CATALOGS
from patstore.features.family.values import CATALOG
from patstore.store import schema
from tests.references import ROOT, assert_fresh, table

PAGES = [ROOT / "README.md", ROOT / "warehouse" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def follow(page, folder, monkeypatch):
    """Do what the page says, in order. A block whose first line names a file is saved as that file."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in blocks(page):
        if named := re.match(r"(?:#|--) (\w+\.\w+)\n", code):
            (folder / named[1]).write_text(code)
        elif language == "sh":
            result = subprocess.run(["bash", "-ec", code], capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stderr
        else:
            exec(code, names)
    return names


@pytest.mark.thorough
def test_the_tutorial(tmp_path, monkeypatch):
    names = follow("docs/tutorial.md", tmp_path, monkeypatch)
    assert names["warehouse"].status().model == "openings"
    assert all(
        (tmp_path / name).stat().st_size > 1000 for name in ("openings.html", "motifs.csv", "my-marks.csv")
    )


@pytest.mark.filterwarnings("ignore::UserWarning:lightning", "ignore::FutureWarning:lightning")
@pytest.mark.thorough
def test_the_training_page(built, tmp_path, monkeypatch):
    monkeypatch.setenv("PATSTORE_WAREHOUSE", str(built.path))
    assert follow("docs/training.md", tmp_path, monkeypatch)["motifs"].height
    assert sorted(built.sql("from models")["name"]) == ["first", "pooled", "second"]


def test_the_features_page(built, tmp_path, monkeypatch):
    monkeypatch.setenv("PATSTORE_WAREHOUSE", str(built.path))
    follow("docs/features.md", tmp_path, monkeypatch)
    assert built.sql("from features_sung join features_late using (segment_id)").height > 1000


def answer(warehouse, page):
    """The rows of the page's one query."""
    (query,) = [code for language, code in blocks(page) if language == "sql"]
    return warehouse.sql(query)


def test_the_readmes_query_lists_each_motif_once(built):
    listed = answer(built, "README.md")
    assert listed["family"].n_unique() == 6
    assert listed.rows() == sorted(set(built.motifs().select(listed.columns).rows()))


def test_the_collections_query_finds_a_song_in_the_wrong_family(built):
    assert answer(built, "docs/collections.md").is_empty()
    songs = built.sql("select song_id, family from songs order by all").rows()
    (song, right), (_, wrong) = songs[0], songs[-1]
    built.ingest(families=pl.DataFrame({"song_id": [song], "family": [wrong]}))
    built.build()
    found = answer(built, "docs/collections.md")
    assert found.filter(song_id=song).select("family", "neighbour_family").rows() == [(wrong, right)]
    assert set(found.filter(pl.col("song_id") != song)["neighbour_id"]) <= {song}


def test_the_search_pages_query_gives_the_five_segments_nearest_to_each_first_motif(built):
    found = answer(built, "docs/search.md")
    prototypes = built.motifs().filter(rank=1, is_prototype=True)
    assert found.height == 5 * prototypes.height == 5 * 6
    embedded = built.sql("from embeddings join segments using (segment_id) join songs using (song_id)")
    for family, segment_id in prototypes.select("family", "segment_id").rows():
        own = embedded.filter(family=family)
        vectors = np.array(own["vector"].to_list())
        distances = np.linalg.norm(vectors - vectors[own["segment_id"].index_of(segment_id)], axis=1)
        assert found.filter(family=family)["distance"].to_list() == pytest.approx(
            np.sort(distances)[1:6], abs=1e-5
        )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_the_cookbook_is_fresh():
    examples = [text.split("\n", 1) for text in schema.scripts("examples").values()]
    assert_fresh(
        "docs/sql.md",
        "examples",
        "".join(f"\n## {title[3:]}\n\n```sql\n{query}```\n" for title, query in examples),
    )


def test_the_schema_is_fresh(tmp_path):
    store = Warehouse(tmp_path / "empty.duckdb").store
    store.create()
    relations = store.rows(
        """
        select table_name, relations.comment, list(['`' || column_name || '`', columns.comment] order by column_index)
        from (
            select table_name, comment from duckdb_tables()
            union all select view_name, comment from duckdb_views() where not internal
        ) as relations
        join duckdb_columns() as columns using (table_name)
        where not columns.internal
        group by all order by table_name
        """
    )
    text = "".join(
        f"\n## {name}\n\n{about}\n\n{table(['Column', 'Meaning'], rows)}" for name, about, rows in relations
    )
    assert_fresh("warehouse/README.md", "schema", text)


def test_the_command_reference_is_fresh():
    text = ""
    for name, command in get_command(app).commands.items():
        rows = [
            [", ".join(f"`{flag}`" for flag in option.opts), option.help or ""] for option in command.params
        ]
        example = command.epilog.removeprefix("Example: ")
        text += f"\n## {name}\n\n{command.help}\n\n    {example}\n\n{table(['Argument', 'Meaning'], rows)}"
    assert_fresh("docs/commands.md", "commands", text)


def test_the_family_features_are_fresh():
    names = {feature.name for feature in CATALOG}
    rows = [
        [
            feature.category,
            f"`{feature.name}`" + " ‡" * (f"typical_{feature.name}" in names),
            feature.description,
        ]
        for feature in CATALOG
        if not re.match(r"typical_|.*_position_[1-9]", feature.name)
    ]
    text = table(["Category", "Column", "Value"], rows).replace("_position_0`", "_position_0` to `_11`")
    assert_fresh("docs/features.md", "family features", text)


def test_the_piece_features_are_fresh():
    rows = [[feature.category, f"`{feature.name}`", feature.description] for feature in CATALOGS["piece"]]
    assert_fresh("docs/features.md", "piece features", table(["Category", "Column", "Value"], rows))


@pytest.mark.thorough
def test_the_repertoire_tutorial_finds_what_it_says(tmp_path, monkeypatch):
    page = "docs/tutorial-repertoire.md"
    names, text = follow(page, tmp_path, monkeypatch), (ROOT / page).read_text("utf-8")
    assert f"on a beat {names['on_beat']:.0%}" in text and len(names["variants"].songs) == 5
    drawn = ("reels.pdf", "one-reel.svg", "variants.png", "tree.svg")
    assert all((tmp_path / name).stat().st_size > 3000 for name in drawn)
    commands = [line for _, code in blocks(page) for line in code.splitlines() if " formulas --where" in line]
    for command, row in zip(commands, re.findall(r"^    name .*\n(.*)", text, re.MULTILINE), strict=True):
        printed = subprocess.run(["bash", "-ec", command], capture_output=True, text=True, check=True).stdout
        assert re.search(r"^ +1 +\d+ +" + " +".join(map(re.escape, row.split())) + "$", printed, re.MULTILINE)


def test_the_citation_file_has_the_packages_version():
    assert f"\nversion: {version('patstore')}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
