"""Scores which labelled sentences give a fact or an item, when each is a user's turn in a conversation of its own.

The labels file has one sentence a line. A sentence is worth remembering if it has a span in braces, as in
`{S Harbor} {fact deploys with} {O Nix}`. A false rule is a preference or a lesson from a sentence with no span.
Items that wait in `review` count as items.
"""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from datasets import turn_line
from scoring import Tally, follow, skc_or, temporary_memory

SPAN = re.compile(r"\{(?:S|O|fact|change|event|rule|decision|lesson|task|done) ([^{}]*)\}")
RULE_KINDS = ("preference", "lesson")
SAID_AT = datetime(2026, 12, 31, 9)


def score(labels: Path, embedder: bool, tally: Tally) -> dict[str, Any]:
    lines = [line for line in labels.read_text().splitlines() if line.strip()]
    sentences = {f"{number:05}.jsonl": line for number, line in enumerate(lines)}
    files = {name: turn_line("1", "user", SPAN.sub(r"\1", line), SAID_AT) for name, line in sentences.items()}
    with temporary_memory(embedder) as memory:
        follow(memory, "chats", files)
        evidence = memory.sql("SELECT path FROM evidence")
        items = memory.sql("SELECT path, kind FROM items")
        items += json.loads(skc_or(memory, "[]", "no such table", "sql", "--json", "SELECT path, kind FROM review"))

    # The conversation `00012.jsonl` is shown as `sources/chats/00012.jsonl.md`.
    held = {Path(row["path"]).stem for row in evidence + items}
    rules = [Path(item["path"]).stem for item in items if item["kind"] in RULE_KINDS]
    false_rules = [name for name in rules if not SPAN.search(sentences[name])]
    for name, line in sentences.items():
        labelled = SPAN.search(line) is not None
        if name in held:
            tally.count("precision", labelled, f"(a false rule) {line}" if name in false_rules else line)
        if labelled:
            tally.count("recall", name in held, line)
    return {"false rules per 200": round(200 * len(false_rules) / len(sentences), 2), **tally.summary()}
