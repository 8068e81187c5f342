"""Measures how much of what matters in real agents' logs is found by search. The embedder is off.

The data folder holds `agent-logs`, a folder of Claude Code logs. This script finds the texts of refusals and the first
error line of each failure by rules of its own. One is found if a search for its words has a hit that holds them.
"""

import argparse
import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from memory import Memory

LEAD_IN = "the user said:\n"
# The harness writes this reason itself, when the user leaves a form of questions.
HARNESS_REASON = "The user wants to clarify"
NOT_RUN = ("The user doesn't want", "Permission to use", "[Request interrupted")
ERROR = re.compile(r"error|fail|fatal|panic|exception|not found|no such|denied|:\d+:\d+:", re.IGNORECASE)
WRAPPING = re.compile(r"\AExit code \d+|</?tool_use_error>|\x1b\[[0-9;]*m")
WORDS = 12


def errors(folder: Path) -> Iterator[str]:
    """The result of each tool call that is flagged as an error."""
    for log in sorted(folder.rglob("*.jsonl")):
        for line in log.read_bytes().splitlines():
            content = json.loads(line).get("message", {}).get("content")
            for block in content if isinstance(content, list) else []:
                if block.get("is_error"):
                    result = block["content"]
                    yield result if isinstance(result, str) else "\n".join(part.get("text", "") for part in result)


def first_error_line(result: str) -> str:
    """The first line that looks like an error, or else the first line."""
    lines = [line for line in WRAPPING.sub("", result).splitlines() if words(line)]
    return next((line for line in lines if ERROR.search(line)), lines[0] if lines else "")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def speakers_of_hits(memory: Memory, text: str) -> set[str]:
    """Searches for the start of the text as a phrase. A phrase can't hold a quotation mark, so one ends it."""
    start = " ".join(text.split()[:WORDS])
    phrases = " ".join(f'"{phrase.strip()}"' for phrase in start.split('"') if words(phrase))
    hits = json.loads(memory.skc("search", "--json", f"{phrases} limit:10"))["hits"]
    wanted = " ".join(words(start))
    return {hit["speaker"] for hit in hits if wanted in " ".join(words(hit["text"]))}


def report(name: str, found: dict[str, set[str]], speakers: set[str], show_misses: bool) -> None:
    misses = [text for text, by in found.items() if not by & speakers]
    count = len(found) - len(misses)
    print(f"{name}: {count} of {len(found)} ({count / max(len(found), 1):.1%})")
    for text in misses if show_misses else []:
        print(f"  {text[:200]!r}")


def search_each(memory: Memory, texts: list[str]) -> dict[str, set[str]]:
    distinct = sorted({text.strip() for text in texts if words(text)})
    return {text: speakers_of_hits(memory, text) for text in distinct}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--misses", action="store_true", help="list what was not found")
    options = parser.parse_args()
    logs = options.data.resolve() / "agent-logs"
    results = list(errors(logs))
    reasons = [result.partition(LEAD_IN)[2] for result in results if result.startswith(NOT_RUN)]
    typed = [reason for reason in reasons if not reason.startswith(HARNESS_REASON)]
    error_lines = [first_error_line(result) for result in results if not result.startswith(NOT_RUN)]

    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"XDG_CACHE_HOME": folder, "SKC_OFFLINE": "1"}
        with Memory(Path(folder)).mounted() as memory:
            memory.skc("add", logs)
            memory.skc("wait")
            refusals = search_each(memory, typed)
            failures = search_each(memory, error_lines)
    report("Refusals' texts", refusals, {"user", "tool"}, options.misses)
    report("Refusals' texts, as the user's", refusals, {"user"}, options.misses)
    report("Failures' first error lines", failures, {"tool"}, options.misses)


if __name__ == "__main__":
    main()
