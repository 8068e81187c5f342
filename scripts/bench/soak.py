"""Writers, readers, `rg`, `find` and edits in a followed folder, all at once and for long, on `garden/vault`.

It fails on a hang, a torn read or a wrong answer, and prints memory, descriptors and disk as it goes.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from functools import partial
from itertools import count, islice
from pathlib import Path

from history import size
from memory import Memory
from retrieval import table
from speed import new_queries, process_figure

WRITERS = READERS = 16
QUERIES_A_MINUTE = 100_000 / 30
HANG_SECONDS = 60
SAMPLES = 6


def write(memory: Memory, folder: Path, writer: int, number: int) -> None:
    """Each writer goes round a few notes, and finds in the inbox what it has just written."""
    word, note = f"w{writer}n{number}", folder / f"soak {writer} {number % 4}.md"
    draft = note.with_name(f".{note.name}")
    draft.write_text(f"Relay{writer}x{number % 4} listens on {number}.\n\nThe heron {word} came.\n\nEnd {word}.\n")
    draft.rename(note)
    if folder.name == "inbox":
        results = memory.results(f'"heron {word}"')
        assert not results["fresh"] or [hit["origin"] for hit in results["hits"]] == [f"inbox/{note.name}"], results


def read(memory: Memory, queries: list[str], reader: int, number: int) -> None:
    query = queries[(number * READERS + reader) % len(queries)]
    assert memory.results(query)["query"] == query
    try:
        source = (memory.root / f"sources/inbox/soak {reader} 0.md").read_text()
        facts = (memory.root / f"facts/Relay{reader}x0.jsonl").read_text()
    except FileNotFoundError:
        assert number < 100
        return
    assert re.fullmatch(r"\S+ listens on (\d+)\.\n\nThe heron (w\d+n\1) came\.\n\nEnd \2\.\n", source), source
    assert json.loads(facts)["status"] == "current"


def crawl(memory: Memory, number: int) -> None:
    command = ["rg", "--no-messages", "boiler"] if number % 2 else ["find"]
    subprocess.run([*command, memory.root], capture_output=True, timeout=HANG_SECONDS)


def soak(memory: Memory, vault: Path, minutes: float) -> None:
    queries = list(islice(new_queries(vault), int(QUERIES_A_MINUTE * minutes * 1.1)))
    jobs: dict[str, tuple[Callable[[int], None], float]] = {
        **{f"writer {n}": (partial(write, memory, memory.root / "inbox", n), 2.0) for n in range(WRITERS)},
        **{f"reader {n}": (partial(read, memory, queries, n), 59 * READERS / QUERIES_A_MINUTE) for n in range(READERS)},
        "editor": (partial(write, memory, vault, WRITERS), 1.0),
        "crawler": (partial(crawl, memory), 30.0),
    }
    start, stop = time.monotonic(), threading.Event()
    done, latest = dict.fromkeys(jobs, 0), dict.fromkeys(jobs, start)

    def repeat(name: str) -> None:
        work, period = jobs[name]
        for number in count():
            if stop.wait(max(0, start + number * period - time.monotonic())):
                return
            work(number)
            done[name], latest[name] = number + 1, time.monotonic()

    def total(kind: str) -> str:
        return f"{sum(times for name, times in done.items() if name.startswith(kind)):,}"

    in_memory = ["Memory, MiB", "With mapped files", "Descriptors"]
    table(["Minute", "Queries", "Writes", *in_memory, "`derived/`, MB", "Ledger and trash, MB"], [])
    pool = ThreadPoolExecutor(len(jobs))
    running = [pool.submit(repeat, name) for name in jobs]
    try:
        for sample in range(1, SAMPLES + 1):
            for ended in wait(running, 60 * minutes / SAMPLES, FIRST_EXCEPTION).done:
                ended.result()
            hung = [name for name in jobs if time.monotonic() - latest[name] > 2 * HANG_SECONDS]
            assert not hung, f"these hang: {hung}"
            descriptors = len(os.listdir(f"/proc/{memory.status()['pid']}/fd"))
            derived = size(memory.store / "derived")
            figures = [
                process_figure(memory, "RssAnon"),
                process_figure(memory, "VmRSS"),
                descriptors,
                derived / 1e6,
                (size(memory.store) - derived) / 1e6,
            ]
            cells = [
                f"{sample * minutes / SAMPLES:g}",
                total("reader"),
                total("writer"),
                *(f"{n:.0f}" for n in figures),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    finally:
        stop.set()
    pool.shutdown()
    memory.skc("doctor", "--verify")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Memory(Path(scratch)).mounted() as memory:
        vault = Path(shutil.copytree(options.data / "garden/vault", Path(scratch) / "vault"))
        memory.skc("add", vault)
        memory.wait()
        soak(memory, vault, options.minutes)


if __name__ == "__main__":
    main()
