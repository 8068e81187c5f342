"""Scores facts against LoCoMo's `observation` lists, with one store for each conversation of `locomo/*.json`.

An observation is found if a fact from a turn that it cites has at least two, and 40%, of the content words that the
observation and that turn share. Only the fact's subject, predicate and object count, and not its quote.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from datasets import locomo
from memory import Memory
from scoring import Tally, content_words, follow, statement, temporary_memory

TURN_HEADING = re.compile(r"## .*\(turn (D\d+:\d+)\)")
MIN_WORDS = 2
MIN_SHARE = 0.4


def score(data: Path, embedder: bool, tally: Tally) -> dict[str, Any]:
    samples = [sample for path in sorted(data.glob("locomo/*.json")) for sample in json.loads(path.read_text())]
    for sample, corpus in zip(samples, locomo(data), strict=True):
        chat = "".join(corpus.files.values())
        turns = {turn["id"]: turn["text"] for turn in map(json.loads, chat.splitlines())}
        with temporary_memory(embedder, corpus.now) as memory:
            follow(memory, "chats", {"chat.jsonl": chat})
            facts = facts_by_turn(memory)
        for text, cited in observations(sample):
            found = any(covers(fact, text, turns[turn]) for turn in cited for fact in facts.get(turn, []))
            tally.count("observations", found, f"{corpus.name} {' '.join(cited)}: {text}")
    return tally.summary()


def observations(sample: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Each observation, with the ids of the turns that it cites. The set gives those as a string or as a list."""
    for session in sample["observation"].values():
        for about_speaker in session.values():
            for text, cited in about_speaker:
                yield text, re.findall(r"D\d+:\d+", str(cited))


def covers(fact: str, observation: str, turn: str) -> bool:
    shared = content_words(observation) & content_words(turn)
    count = len(shared & content_words(fact))
    return count >= MIN_WORDS and count / len(shared) >= MIN_SHARE


def facts_by_turn(memory: Memory) -> dict[str, list[str]]:
    rows = memory.sql("SELECT facts.*, path, first_line FROM facts JOIN evidence ON evidence.fact = facts.id")
    turns = {path: turn_of_each_line(memory.skc("cat", path)) for path in {row["path"] for row in rows}}
    facts = defaultdict(list)
    for row in rows:
        facts[turns[row["path"]][row["first_line"] - 1]].append(statement(row))
    return facts


def turn_of_each_line(page: str) -> list[str]:
    turns = []
    turn = ""
    for line in page.split("\n"):
        if heading := TURN_HEADING.match(line):
            turn = heading[1]
        turns.append(turn)
    if not turn:
        raise RuntimeError("the conversation's page has no heading that names a turn")
    return turns
