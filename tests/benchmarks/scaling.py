"""How time and memory grow with the collection, and how much of each stage more workers can't shorten."""

import re
import time
from functools import partial

import psutil

from patstore import Warehouse
from patstore.config.recipes import load_recipe
from patstore.demo.essen import corpus_folder
from patstore.demo.synthetic import generate, write_corpus
from patstore.stages.discover.stage import discover
from patstore.stages.group import group_songs
from tests.benchmarks.measure import command, row, size_row, usage_of
from tests.warehouses import command_line, patstore

ABC_COLLECTIONS = ("essenFolksong", "ryansMammoth", "airdsAirs", "oneills1850")
MANY_WORKERS = 16


def scale(data, folder, labelled=True):
    for times in (1, 10, 50):
        corpus, path = folder / f"{times}", folder / f"{times}.duckdb"
        write_corpus(generate(26 * times, 14, seed=1), corpus)
        labels = ["--families", corpus / "families.csv"] if labelled else []
        work = f"{364 * times:,} songs {'with' if labelled else 'without'} labels, files to report"
        command(work, "run", corpus / "scores", *labels, "-w", path)
    size_row(path)
    for arguments in (["status"], ["search", "G A B2 c"], ["run", corpus / "scores", *labels]):
        command(f"`{arguments[0]}` on those", *arguments, "-w", path)


def unlabelled(data, folder):
    scale(data, folder, labelled=False)


def write_sample(collections, every, folder):
    """One tune in so many, with its file's header."""
    count = 0
    for name in collections:
        (folder / name).mkdir(parents=True)
        for path in sorted((corpus_folder() / name).glob("*.abc")):
            header, *tunes = re.split(rb"(?m)^(?=X:)", path.read_bytes())
            if chosen := tunes[-count % every :: every]:
                (folder / name / path.name).write_bytes(b"".join([header, *chosen]))
            count += len(tunes)
    return folder


def abc(data, folder):
    for every, share in ((10, "a tenth"), (1, "all")):
        scores, path = write_sample(ABC_COLLECTIONS, every, folder / share), folder / f"{share}.duckdb"
        usages = {
            stage: usage_of(
                command_line(stage, *arguments, "-w", path), statuses=(0, 1) if arguments else (0,)
            )
            for stage, *arguments in (["ingest", scores], ["discover"], ["formulas"])
        }
        notes = Warehouse(path).sql("select count(*) from notes").item()
        for stage, used in usages.items():
            note = f"{used.wall / notes * 1e6:.0f} µs a note; {used.memory / 1e9:.2f} GB"
            row(f"`{stage}` on {share} of the four ABC collections, {notes:,} notes", used.wall, note)
    size_row(path)
    assert patstore("check", "-w", path).returncode == 0


def parent(data, folder):
    """The main process's share of each stage's CPU time, which bounds what workers gain (Amdahl's law)."""
    recipe, own = load_recipe("default"), psutil.Process()
    write_corpus(generate(26 * 5, 14, seed=1), folder / "labelled")
    inputs = {
        "a third of Essen": (write_sample(["essenFolksong"], 3, folder / "essen"), None),
        "1,820 labelled songs": (folder / "labelled" / "scores", folder / "labelled" / "families.csv"),
        "the 24 sonatas": (data / "bps-motif", None),
    }

    def of_workers():
        ended = own.cpu_times()
        living = sum(sum(child.cpu_times()[:2]) for child in own.children())
        return living + ended.children_user + ended.children_system

    for name, (scores, families) in inputs.items():
        warehouse = Warehouse(folder / f"{name}.duckdb", jobs=2)
        store, workers = warehouse.store, warehouse.workers
        stages = {
            "`ingest`": partial(warehouse.ingest, scores, families=families),
            "Grouping": partial(group_songs, store, recipe.grouping, workers),
            "`build`": warehouse.build,
            "`discover`": partial(discover, store, recipe, None, None, workers),
        }
        for stage, work in stages.items():
            before = time.process_time(), of_workers()
            work()
            here, there = time.process_time() - before[0], of_workers() - before[1]
            share = here / (here + there)
            gain = 1 / max(share, (1 - share) / MANY_WORKERS)
            note = f"{share:.0%} in the main process; {MANY_WORKERS} workers gain at most {gain:.1f} times"
            row(f"{stage} on {name}, CPU time", here + there, note)
