"""Times a query in a scope beside one in the whole store, and weighs ten scopes, on the large corpus of speed.py.

FOLDER keeps the store, as for growth.py. Its vectors come from the real embedder.
"""

import argparse
import shutil
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import speed
from memory import Memory
from speed import Figure, process_figure, seconds

SETTLE_SECONDS = 15
QUERIES = 500
# The first few overlap, and together the ten hold the corpus more than twice.
SCOPES = [
    ["in:vault", "in:rfcs", "in:tldr", "in:chats"],
    ["in:vault", "in:rfcs"],
    ["in:vault", "--with-rules"],
    ["in:rfcs", "--with-rules"],
    ["in:tldr"],
    ["in:chats"],
    ["in:rfcs", "in:tldr"],
    ["in:vault", "in:inbox"],
    ["in:inbox", "--with-rules"],
    ["tag:go"],
]


def ask(root: Path, query: str) -> None:
    with open(f"{root}/query/{query}/results.md", "rb", buffering=0) as page:
        page.read()


def query_ms(roots: list[Path], queries: Iterator[str]) -> list[float]:
    """The mounts take turns, so that each meets the same noise."""
    rounds = [[seconds(partial(ask, root, next(queries))) for root in roots] for _ in range(QUERIES)]
    return [1000 * median(times) for times in zip(*rounds, strict=True)]


def settled_mib(memory: Memory) -> float:
    memory.wait()
    time.sleep(SETTLE_SECONDS)
    return process_figure(memory, "RssAnon")


def weigh_scopes(
    memory: Memory, roots: list[Path], queries: Iterator[str], when: str
) -> tuple[list[Figure], list[float]]:
    """Mounts the scopes and uses each. Also gives the seconds that each took, until its brief was read."""
    memory.wait()
    query_ms([memory.root], queries)
    before = settled_mib(memory)
    openings = []
    for root, scope in zip(roots, SCOPES, strict=True):
        start = time.perf_counter()
        memory.skc("mount", root, "--only", *scope)
        memory.wait()
        (root / "MEMORY.md").read_bytes()
        openings.append(time.perf_counter() - start)
        ask(root, next(queries))
    added = settled_mib(memory) - before
    return [
        Figure("Memory with no scope", before, "MiB"),
        Figure(f"Added by ten scopes {when}", added, "MiB"),
    ], openings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    data, memory = options.data.resolve(), Memory(options.folder.resolve())
    queries = speed.new_queries(data / "rfcs")
    if not memory.store.exists():
        with memory.mounted():
            for folder in speed.large_corpus(data, memory.folder):
                memory.skc("add", folder)
            memory.wait()

    shutil.rmtree(memory.store / "derived/scopes", ignore_errors=True)
    roots = [memory.folder / f"scope{number}" for number in range(len(SCOPES))]
    with memory.mounted():
        figures, openings = weigh_scopes(memory, roots, queries, "that were just compiled")
        whole, widest, narrow = query_ms([memory.root, roots[0], roots[3]], queries)
        figures += [
            Figure("Compiling a new scope with every document", openings[0], "s"),
            Figure("Compiling a new scope with `in:rfcs`", openings[3], "s"),
            Figure("A new query, with no scope", whole),
            Figure("A new query, in a scope with every document", widest),
            Figure("A new query, in `in:rfcs` with the user's rules", narrow),
            Figure("A write to `inbox/` until found, with those", speed.found_ms(memory, memory.root / "inbox")),
        ]
    with memory.mounted():
        weights, openings = weigh_scopes(memory, roots, queries, "after a restart")
        figures += [*weights, Figure("Opening the scope with every document again", openings[0], "s")]
    speed.show(figures)


if __name__ == "__main__":
    main()
