"""Times every command and kind of page, on an empty store, on `garden`, and on the large corpus of speed.py."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from memory import Memory
from retrieval import table
from speed import http_ms, large_corpus, mcp_ms, new_queries, run, seconds

PAGES = [
    *("MEMORY.md", "status.md", "wiki/index.md", "timeline.md", "faq.md", "decisions.md", "digest.md", "archive.md"),
    *("gaps.md", "projects/index.md", "skills/index.md", "episodes/today.md", "wiki/Relay.md", "facts/Relay.jsonl"),
    *("query/the first question/results.md", "query/how Relay listens/answer.md", "at/today/wiki/Relay.md"),
]
COMMANDS = [
    *(["status"], ["sources"], ["brief"], ["search", "a second question"], ["ls", "wiki"], ["cat", "wiki/Relay.md"]),
    *(["remember", "Relay uses Kafka."], ["pin", "Relay"], ["alias", "Relay", "Repeater"], ["why", "wiki/Relay.md"]),
    *(["log"], ["patterns"], ["sql", "SELECT count(*) FROM facts"], ["graph"], ["revert", "--author", "bot"]),
    *(["forget", "inbox/other.md"], ["forget", "Quill"], ["forget", "--purge", "--yes", "Quill"], ["doctor"]),
]


def works(memory: Memory, vault: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    for page in PAGES:
        yield f"`{page}`", (memory.root / page).read_bytes
    years = sorted((memory.root / "episodes").glob("[0-9]*.md"))
    yield "Every year under `episodes/`", lambda: [year.read_bytes() for year in years]
    biggest = max((memory.root / "sources").iterdir(), key=lambda folder: len(os.listdir(folder)), default=memory.root)
    yield "`ls -l wiki`", partial(run, "ls", "-l", memory.root / "wiki")
    yield "`ls -l` of the biggest source", partial(run, "ls", "-l", biggest)
    yield "The first `rg` over `sources/`", partial(run, "rg", "boiler", memory.root / "sources")
    for command in COMMANDS:
        yield f"`skc {' '.join(command)}`", partial(memory.skc, *command)
    yield "`skc export`", partial(memory.skc, "export", memory.folder / "export")
    yield "`skc backup create`", partial(memory.skc, "backup", "create", memory.folder / "backup")
    yield "`skc rebuild`", partial(memory.skc, "rebuild")
    yield "`cp -r` of `garden` into `inbox/`", partial(run, "cp", "-r", vault, memory.root / "inbox")
    yield "Until that is searchable", partial(memory.skc, "wait", "--keywords")


def measure(memory: Memory, folders: list[Path], vault: Path) -> dict[str, float]:
    with memory.mounted():
        for folder in folders:
            memory.skc("add", folder)
        (memory.root / "inbox/remembered/bot").mkdir(parents=True)
        notes = {
            "relay": "Relay listens on 7001.",
            "quill": "Quill uses Redis.",
            "other": "Heron",
            "remembered/bot/a": "Ibis",
        }
        for name, text in notes.items():
            (memory.root / f"inbox/{name}.md").write_text(text)
        memory.wait()
        queries = new_queries(vault)
        figures = {"A search through MCP": mcp_ms(memory, queries), "A search through HTTP": http_ms(memory, queries)}
        return figures | {name: 1000 * seconds(work) for name, work in works(memory, vault)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cache", type=Path, help="start from this derived/cache, to skip embedding")
    options = parser.parse_args()
    data, columns = options.data.resolve(), []
    with tempfile.TemporaryDirectory() as folder:
        scratch, vault = Path(folder), data / "garden/vault"
        for name, folders in {"empty": [], "garden": [vault], "large": large_corpus(data, scratch)}.items():
            if options.cache and folders:
                shutil.copytree(options.cache, scratch / name / "store/derived/cache")
            columns.append(measure(Memory(scratch / name), folders, vault))
    rows = [[work, *(f"{column[work]:,.0f}" for column in columns)] for work in columns[0]]
    table(["Milliseconds, the first time", "Empty", "`garden`", "Large"], rows)


if __name__ == "__main__":
    main()
