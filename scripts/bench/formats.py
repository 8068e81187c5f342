"""Times the reading of each file that is given, from `skc add` until it is searchable, as the best of three.

Each run has a new store, whose daemon is already up. The embedder and the reader are off, since they come later.
"""

import argparse
import json
import time
from pathlib import Path

from scoring import temporary_memory

RUNS = 3


def seconds_to_read(file: Path) -> tuple[float, int]:
    """Also gives the number of passages."""
    with temporary_memory(embedder=False, config="[reader]\nenabled = false\n") as memory:
        memory.skc("wait")
        start = time.perf_counter()
        memory.skc("add", file.resolve())
        taken = time.perf_counter() - start
        return taken, json.loads(memory.skc("cat", "status.json"))["passages"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args()
    print("| File | KB | Passages | Milliseconds |\n|---|---|---|---|")
    for file in options.files:
        taken, passages = min(seconds_to_read(file) for _ in range(options.runs))
        print(f"| {file.name} | {file.stat().st_size / 1000:,.0f} | {passages:,} | {1000 * taken:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
