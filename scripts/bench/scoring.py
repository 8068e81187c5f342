"""What the scorers of `understanding.py` share: a temporary store, a tally, and the words of a text."""

import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory import Memory

NOW = "2027-01-01T09:00:00Z"
FUNCTION_WORDS = frozenset(
    """about after again all also and any are because been before being both but can could did does doing down during
    each few for from had has have having her here hers herself him himself his how into its itself just like more most
    much myself nor not now off once only other our ours out over own really same she should some such than that the
    their theirs them themselves then there these they this those through too under until very was were what when where
    which while who whom why will with would you your yours""".split()
)


@contextmanager
def temporary_memory(embedder: bool, now: str = NOW, config: str = "") -> Iterator[Memory]:
    """An empty store, with no mount. Its daemon is stopped at the end."""
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(Path(folder), now)
        try:
            # `skc setup` fails if the embedder is off, so it comes first.
            memory.skc("setup")
            memory.store.mkdir(mode=0o700, exist_ok=True)
            (memory.store / "config.toml").write_text(config + ("" if embedder else "[embedder]\nenabled = false\n"))
            yield memory
        finally:
            memory.skc("stop")


def follow(memory: Memory, name: str, files: dict[str, str]) -> None:
    """Writes the files into a new folder, which becomes `sources/<name>`, and waits until they are compiled."""
    folder = memory.folder / name
    folder.mkdir()
    for file, text in files.items():
        (folder / file).write_text(text)
    memory.skc("add", folder)
    memory.skc("wait")


def skc_or(memory: Memory, fallback: str, expected_error: str, *arguments: str) -> str:
    """Runs a command that may fail in one known way, as when release 0.1 lacks it. Other errors are raised."""
    try:
        return memory.skc(*arguments)
    except RuntimeError as error:
        if expected_error not in str(error):
            raise
        return fallback


@dataclass
class Tally:
    """The cases of each measure. If it is verbose, it lists misses on standard error."""

    verbose: bool
    cases: dict[str, list[bool]] = field(default_factory=dict)

    def count(self, measure: str, holds: bool, case: str, wanted: bool = True) -> None:
        self.cases.setdefault(measure, []).append(holds)
        if self.verbose and holds != wanted:
            print(f"{measure}: {'yes' if holds else 'no'}: {case}", file=sys.stderr)

    def summary(self) -> dict[str, Any]:
        """Each measure in percent, and under `counts` the numbers behind it."""
        percents = {measure: round(100 * sum(cases) / len(cases), 1) for measure, cases in self.cases.items()}
        counts = {measure: f"{sum(cases)}/{len(cases)}" for measure, cases in self.cases.items()}
        return {**percents, "counts": counts}


def statement(fact: dict[str, Any]) -> str:
    """A row of the view `facts`, or a fact of a search, as one line."""
    denial = "not " if fact["negated"] else ""
    return f"{fact['subject']} {denial}{fact['predicate']} {fact['object']}"


def content_words(text: str) -> set[str]:
    """A word is cut to five letters, so that "painted" and "painting" are the same."""
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower()) if word not in FUNCTION_WORDS}
