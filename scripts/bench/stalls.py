"""Measures what odd inputs cost, each at one size and at ten times that. The embedder is off.

It fails if ten times an input takes over 15 times the processor time, or a 20 MB line over 400 MiB.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from memory import Memory
from retrieval import table
from speed import process_figure

MOST_GROWTH = 15
MOST_MIB = 400
LONG_LINE_BYTES = 20_000_000


@dataclass(frozen=True)
class Input:
    name: str
    file: str
    parts: int
    """How many parts the larger file has."""
    part: Callable[[int], str]


INPUTS = [
    Input(
        'One-line JSON, `"token"` in each list', "a.json", 20_000, lambda n: f'["token","value {n}","and more words"],'
    ),
    Input("Minified JavaScript", "a.js", 40_000, lambda n: f"var token{n}=a.key||b(password,{n});"),
    Input("One line of words", "a.txt", 2_000_000, lambda n: f"word{n % 90_000 + 10_000} "),
    Input("One line of sentences", "a.md", 740_000, lambda n: f"Harbor uses Tool{n % 900 + 100} today. "),
    Input("One line with no space", "a.txt", 2_000_000, lambda n: f"a{n:08},"),
    Input("`Harbor now listens on port N.`", "a.md", 10_000, lambda n: f"Harbor now listens on port {n}.\n\n"),
    Input("`Decision: … instead of …`", "a.md", 20_000, lambda n: f"Decision: use Tool{n + 1} instead of Tool{n}.\n\n"),
    Input("`k: v` on one line", "a.md", 20_000, lambda n: f"k{n}: v{n}, "),
    Input("Speakers' lines", "a.md", 20_000, lambda n: f"* Ulla{n % 50}: I never merge branch {n}.\n"),
    Input(
        "Lead-ins and bylines", "a.md", 20_000, lambda n: f"- Ulla wrote:\n- Source: https://example.com/{n}\n— Ulla\n"
    ),
    Input("Tags and quotes left open", "a.md", 40_000, lambda n: f'<tag{n % 99}> "Never {n} %% \n'),
    Input("Private spans", "a.md", 20_000, lambda n: f"Public {n}. <private>The secret is number {n}.</private>\n"),
]


@dataclass(frozen=True)
class Cost:
    size: int
    seconds: float
    peak_mib: float


def processor_seconds(pid: int) -> float:
    """Linux numbers the clock of another process in this way."""
    return time.clock_gettime((~pid << 3) | 2)


def measure(odd: Input, parts: int) -> Cost:
    text = "".join(map(odd.part, range(parts))).encode()
    with tempfile.TemporaryDirectory() as scratch:
        memory = Memory(Path(scratch))
        memory.store.mkdir()
        (memory.store / "config.toml").write_text("[embedder]\nenabled = false\n")
        with memory.mounted():
            # The first note pays for the word lists and patterns, which would flatter the ratio.
            (memory.root / "inbox/first.md").write_text(odd.part(0) + "\nI live in Oslo. My password is here.")
            memory.skc("wait")
            pid = memory.status()["pid"]
            before = processor_seconds(pid)
            (memory.root / "inbox" / odd.file).write_bytes(text)
            memory.skc("wait")
            memory.skc("cat", "MEMORY.md")
            if not (memory.root / "sources/inbox" / odd.file).exists():
                raise RuntimeError(f"{odd.name} was not compiled: {memory.status()['problems']}")
            return Cost(len(text), processor_seconds(pid) - before, process_figure(memory, "VmHWM"))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    rows, misses = [], []
    for odd in INPUTS:
        small, large = (
            min((measure(odd, parts) for _ in range(3)), key=lambda cost: cost.seconds)
            for parts in (odd.parts // 10, odd.parts)
        )
        growth = large.seconds / small.seconds
        cells = [f"{large.size / 1e6:.1f} MB", f"{large.seconds:.2f} s", f"{growth:.1f}", f"{large.peak_mib:.0f} MiB"]
        rows.append([odd.name, *cells])
        if growth > MOST_GROWTH or (large.size <= LONG_LINE_BYTES and large.peak_mib > MOST_MIB):
            misses.append(odd.name)
    table(["Input", "Size", "Processor time", "÷ that of a tenth", "Peak memory"], rows)
    if misses:
        sys.exit(f"Over the limit: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
