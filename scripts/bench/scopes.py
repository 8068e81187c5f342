"""Times a query in a scope beside one in the whole store, and weighs ten scopes, on the large corpus of speed.py.

FOLDER keeps the store, as for growth.py. Its vectors come from the real embedder.
"""

import argparse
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

    with memory.mounted():
        memory.wait()
        query_ms([memory.root], queries)
        before = settled_mib(memory)
        roots = [memory.folder / f"scope{number}" for number in range(len(SCOPES))]
        figures = []
        for root, scope in zip(roots, SCOPES, strict=True):
            start = time.perf_counter()
            memory.skc("mount", root, "--only", *scope)
            memory.wait()
            (root / "MEMORY.md").read_bytes()
            figures.append(Figure(f"Opening `{' '.join(scope)}`, to its brief", time.perf_counter() - start, "s"))
        whole, widest, narrow = query_ms([memory.root, roots[0], roots[3]], queries)
        for root in roots:
            ask(root, next(queries))
        speed.show(
            [
                *figures,
                Figure("A new query, with no scope", whole),
                Figure("A new query, in a scope with every document", widest),
                Figure("A new query, in `in:rfcs` with the user's rules", narrow),
                Figure("Memory with no scope", before, "MiB"),
                Figure("Memory with the ten scopes mounted", settled_mib(memory), "MiB"),
                Figure("A write to `inbox/` until found, with those", speed.found_ms(memory, memory.root / "inbox")),
            ]
        )


if __name__ == "__main__":
    main()
