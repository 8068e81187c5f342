"""Measures how well a later sentence is linked to the one that it ends, and fits the weights that decide it.

A stream in `ort-models/reader/data/streams/` is some months of one person's writing. `@ DATE note` or
`@ DATE chat PROJECT` opens a document. A line that starts `[a]` is ended by the one that starts `[>a]`, and no other
line is ended. The data folder holds `agent-logs` and `longmemeval`, whose pairs are all taken to end nothing.
"""

import argparse
import json
import os
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np

import lives
from datasets import Corpus, longmemeval
from fit import Floats
from memory import Memory
from scoring import follow, temporary_memory

ROOT = Path(__file__).resolve().parents[2]
STREAMS = ROOT / "ort-models/reader/data/streams"
WEIGHTS = ROOT / "src/knowledge/succession/weights.toml"
SIGNALS = list(tomllib.loads(WEIGHTS.read_text()))
MARKS = re.compile(r"^(?:\[>?[\w-]+\]\s*)*")
ATTENDEES = "Present: Ana Ruiz, Bo Lind, Cy Okafor"
REAL_CHATS = 12
FOLDS = 5
SHRINKAGE = 0.5


@dataclass(frozen=True)
class Pair:
    store: str
    later: str
    texts: tuple[str, str]
    signals: list[float]
    # The words leave no doubt, so the weights are not asked.
    is_plain: bool
    is_ending: bool


def words(text: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", text.lower()))


def endings(stream: Path) -> set[tuple[str, str]]:
    """Each earlier line with the later one that ends it."""
    labelled: dict[str, list[str]] = defaultdict(list)
    found: set[tuple[str, str]] = set()
    for line in stream.read_text().splitlines():
        text = MARKS.sub("", line)
        for arrow, label in re.findall(r"\[(>?)([\w-]+)\]", line.removesuffix(text)):
            if arrow:
                found.update((earlier, words(text)) for earlier in labelled[label])
            else:
                labelled[label].append(words(text))
    return found


def write_life(stream: Path, life: Path) -> Path:
    (life / "notes").mkdir(parents=True)
    (life / "chats").mkdir()
    for number, document in enumerate(re.split(r"(?m)^@ ", stream.read_text())[1:]):
        header, *lines = [MARKS.sub("", line) for line in document.splitlines() if line.strip()]
        date, kind, project, *_ = [*header.split(), "none"]
        if kind == "chat":
            turns = [f"@chat project={project} start={date}T09:{number:02}:00", *(f"@user {line}" for line in lines)]
            (life / f"chats/{number}.txt").write_text("\n".join(turns))
        else:
            opening = [ATTENDEES] if stream.stem.startswith("meetings") else []
            with (life / f"notes/{date}.md").open("a") as note:
                note.write("\n\n".join([*opening, *lines, ""]))
    return life


def pairs_in(memory: Memory, store: str, ending: set[tuple[str, str]]) -> list[Pair]:
    """The pairs that a clean build compares, from the daemon's trace."""
    log = memory.store / "daemon.log"
    start = log.stat().st_size
    memory.skc("rebuild")
    memory.skc("wait")
    page = cache(lambda path: memory.skc("cat", path).split("\n"))

    def line_at(place: str) -> str:
        path, line, _ = place.rsplit(":", 2)
        return words(page(path)[int(line) - 1])

    pairs = {}
    for later, earlier, is_plain, traced in re.findall(
        r"pair\t(.*)\t(.*)\t(.*)\t(.*)", log.read_bytes()[start:].decode()
    ):
        values = json.loads(traced)["signals"]
        signals = [values[name]["value"] if name in values else 0.0 for name in SIGNALS]
        texts = (line_at(earlier), line_at(later))
        pairs[later, earlier] = Pair(store, later, texts, signals, is_plain == "true", texts in ending)
    return list(pairs.values())


def of_stream(stream: Path) -> list[Pair]:
    with temporary_memory(embedder=False) as memory:
        lives.load(memory, write_life(stream, memory.folder / "life"))
        return pairs_in(memory, stream.stem, endings(stream))


def of_real(data: Path, chat: Corpus | None) -> list[Pair]:
    with temporary_memory(embedder=False) as memory:
        if chat:
            follow(memory, "chats", chat.files)
        else:
            memory.skc("add", data / "agent-logs")
            memory.skc("wait")
        return pairs_in(memory, "", set())


def fitted(pairs: list[Pair]) -> Floats:
    """Logistic regression, by Newton's method."""
    values = np.array([pair.signals for pair in pairs])
    wanted = np.array([pair.is_ending for pair in pairs])
    weights = np.zeros(len(SIGNALS))
    for _ in range(12):
        chances = 1 / (1 + np.exp(-values @ weights))
        curvature = (values.T * chances * (1 - chances)) @ values + SHRINKAGE * np.eye(len(SIGNALS))
        weights -= np.linalg.solve(curvature, values.T @ (chances - wanted) + SHRINKAGE * weights)
    return weights


def cross_validated(pairs: list[Pair]) -> Iterator[tuple[float, Pair]]:
    """Each later statement's best pair, with its chance by weights that were fitted on other streams."""
    stores = sorted({pair.store for pair in pairs} - {""})
    for fold in range(FOLDS):
        held_out = stores[fold::FOLDS]
        weights = fitted([pair for pair in pairs if pair.store not in held_out])
        by_later = defaultdict(list)
        for pair in (pair for pair in pairs if pair.store in held_out):
            by_later[pair.store, pair.later].append((float(1 / (1 + np.exp(-weights @ pair.signals))), pair))
        yield from (max(choices, key=lambda choice: choice[0]) for choices in by_later.values())


def collect(data: Path) -> list[Pair]:
    os.environ["SKC_TRACE"] = "1"
    with ThreadPoolExecutor(2) as pool:
        invented = pool.map(of_stream, sorted(STREAMS.glob("*.txt")))
        real = pool.map(partial(of_real, data), [None, *islice(longmemeval(data), REAL_CHATS)])
        return [pair for store in [*invented, *real] for pair in store]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="write the weights, which the next build uses")
    options = parser.parse_args()
    pairs = collect(options.data)
    total = sum(len(endings(stream)) for stream in STREAMS.glob("*.txt"))
    print(f"{total} endings, of which {len({pair.texts for pair in pairs if pair.is_ending})} are compared")
    best = list(cross_validated(pairs))
    for least in (0.2, 0.3, 0.4, 0.5, 0.7):
        links = {pair.texts: pair.is_ending for chance, pair in best if chance >= least}
        print(f"from a chance of {least}: {sum(links.values())} right links, {len(links) - sum(links.values())} wrong")
    if options.fit:
        lines = [f"{name} = {weight:.2f}\n" for name, weight in zip(SIGNALS, fitted(pairs), strict=True)]
        WEIGHTS.write_text(
            "# Written by scripts/bench/changes.py --fit. signals.rs says what each means.\n" + "".join(lines)
        )


if __name__ == "__main__":
    main()
