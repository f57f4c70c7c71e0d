"""Timing calls and whole commands, and printing the figures as rows of a Markdown table."""

import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

from patstore import Warehouse
from tests.warehouses import command_line


class Usage(NamedTuple):
    """Of a command. Its CPU time and its peak of memory take in its workers'."""

    wall: float
    cpu: float
    memory: float


def row(work, seconds, note=""):
    print(f"| {work} | {seconds:.2f} s | {note} |", flush=True)
    return seconds


def best_of(call, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def usage_of(line, folder=None, env=None, statuses=(0,)):
    ended, sizes, before = threading.Event(), [0], os.times()
    start = time.perf_counter()
    process = subprocess.Popen(line, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    threading.Thread(target=_watch_memory, args=(process.pid, ended, sizes)).start()
    messages = process.communicate()[1].decode()
    wall, after = time.perf_counter() - start, os.times()
    ended.set()
    assert process.returncode in statuses and not re.search("(?m)^(Traceback|Error:)", messages), messages
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(wall, cpu, max(sizes))


def command(work, *arguments, repeats=1, env=None):
    """A real command's best wall time, with its peak of memory."""
    usages = [usage_of(command_line(*arguments), env=env) for _ in range(repeats)]
    memory = max(used.memory for used in usages)
    return row(work, min(usages).wall, f"{memory / 1e9:.2f} GB" if memory else "")


def size_row(path):
    notes = Warehouse(path).sql("select count(*) from notes").item()
    print(
        f"| The warehouse, with {notes:,} notes | | {path.stat().st_size / notes / 1000:.2f} kB a note |",
        flush=True,
    )


def _watch_memory(pid, ended, sizes):
    while not ended.wait(0.5):  # Looking more often would slow the command.
        with suppress(psutil.Error):
            parent = psutil.Process(pid)
            sizes.append(sum(process.memory_info().rss for process in [parent, *parent.children(True)]))
