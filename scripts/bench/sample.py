"""Draws a seeded random sample of what skc compiles from a folder, for a model to grade.

The grader judges whether each fact is true to its quotes and means something alone, whether each page is about a real
entity, and whether the sides of each dispute really contradict each other.
"""

import random
from pathlib import Path
from typing import Any

from memory import Memory
from scoring import statement, temporary_memory

QUOTES = 3


def draw(folder: Path, embedder: bool, size: int, seed: int) -> dict[str, Any]:
    with temporary_memory(embedder) as memory:
        memory.skc("add", folder.resolve())
        memory.skc("wait")
        everything = {
            "facts": memory.sql("SELECT * FROM facts ORDER BY id"),
            "pages": memory.sql("SELECT name, type, page FROM entities WHERE page IS NOT NULL ORDER BY page"),
            "disputes": memory.sql("SELECT DISTINCT id FROM conflicts ORDER BY id"),
        }
        drawn = {kind: random.Random(seed).sample(rows, min(size, len(rows))) for kind, rows in everything.items()}
        return {
            "totals": {kind: len(rows) for kind, rows in everything.items()},
            "facts": [fact_with_quotes(memory, fact) for fact in drawn["facts"]],
            "pages": [
                page | {"mentions": quotes(memory, "mentions", "entity", page["name"])} for page in drawn["pages"]
            ],
            "disputes": [sides(memory, dispute["id"]) for dispute in drawn["disputes"]],
        }


def sides(memory: Memory, conflict: str) -> list[dict[str, Any]]:
    ids = f"SELECT fact FROM conflicts WHERE id = {literal(conflict)}"
    facts = memory.sql(f"SELECT * FROM facts WHERE id IN ({ids}) ORDER BY id")
    return [fact_with_quotes(memory, fact) for fact in facts]


def fact_with_quotes(memory: Memory, fact: dict[str, Any]) -> dict[str, Any]:
    evidence = quotes(memory, "evidence", "fact", fact["id"])
    return {"fact": statement(fact), "status": fact["status"], "evidence": evidence}


def quotes(memory: Memory, view: str, column: str, value: str) -> list[dict[str, Any]]:
    rows = f"SELECT path, first_line, quote FROM {view} WHERE {column} = {literal(value)}"
    return memory.sql(f"{rows} ORDER BY path, first_line LIMIT {QUOTES}")


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
