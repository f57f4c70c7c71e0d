"""Timing calls and whole commands, and printing the figures as rows of a Markdown table."""

import subprocess
import tempfile
import time
from contextlib import suppress

import psutil

from tests.warehouses import command_line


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


def command(work, *arguments, repeats=1, env=None, statuses=(0,)):
    """A real command's best wall time, with the peak of the memory of it and its workers together."""
    times, peak = [], 0
    for _ in range(repeats):
        with tempfile.TemporaryFile() as messages:
            start = time.perf_counter()
            process = psutil.Popen(
                command_line(*arguments), stdout=subprocess.DEVNULL, stderr=messages, env=env
            )
            looks = 0
            while process.poll() is None:
                if looks % 20 == 15:
                    with suppress(psutil.Error):
                        peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(True)]))
                looks += 1
                time.sleep(0.005)
            times.append(time.perf_counter() - start)
            messages.seek(0)
            assert process.returncode in statuses, messages.read().decode()
    return row(work, min(times), f"{peak / 1e9:.2f} GB")
