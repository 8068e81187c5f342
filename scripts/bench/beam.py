"""Scores preferences and updates in BEAM (Tavakoli et al. 2025), with one store for each conversation.

The data folder holds `beam/*/chat.json`, each with its `questions.json`.

- A `preference_following` is in the brief if one line of `MEMORY.md` has half of the preference's content words.
- A `knowledge_update` is found if its new number is in one of the first three current facts of a search for its
  question. The new number is the answer's first that the question lacks. An answer with none is left out.
"""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from datasets import turn_line
from memory import Memory
from scoring import Tally, content_words, follow, statement, temporary_memory

# The set's generator leaves a mark such as `->-> 1,3` at the end of a user's message.
PLAN_MARK = re.compile(r"\s*->->[^\n]*\s*\Z")
NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
MIN_SHARE = 0.5
FIRST_FACTS = 3


def score(data: Path, embedder: bool, tally: Tally) -> dict[str, Any]:
    for chat in sorted(data.glob("beam/*/chat.json")):
        questions = json.loads(chat.with_name("questions.json").read_text())
        text, end = conversation(chat)
        with temporary_memory(embedder, f"{(end + timedelta(days=1)).isoformat()}Z") as memory:
            follow(memory, "chats", {"chat.jsonl": text})
            score_preferences(memory, chat.parent.name, questions["preference_following"], tally)
            score_updates(memory, chat.parent.name, questions["knowledge_update"], tally)
    return tally.summary()


def conversation(chat: Path) -> tuple[str, datetime]:
    """The chat as JSON Lines, and the time of its last turn. Only a batch's first message has a date."""
    messages = [message for batch in json.loads(chat.read_text()) for turn in batch["turns"] for message in turn]
    lines = []
    time = datetime(2024, 1, 1)
    for message in messages:
        if message.get("time_anchor"):
            time = datetime.strptime(message["time_anchor"], "%B-%d-%Y")
        time += timedelta(minutes=1)
        lines.append(turn_line(str(message["id"]), message["role"], PLAN_MARK.sub("", message["content"]), time))
    return "".join(lines), time


def score_preferences(memory: Memory, name: str, questions: list[dict[str, Any]], tally: Tally) -> None:
    brief = [content_words(line) for line in memory.skc("cat", "MEMORY.md").splitlines()]
    for question in questions:
        preference = question["preference_being_tested"]
        wanted = content_words(preference)
        found = any(len(wanted & line) >= MIN_SHARE * len(wanted) for line in brief)
        tally.count("preference in the brief", found, f"{name}: {preference}")


def score_updates(memory: Memory, name: str, questions: list[dict[str, Any]], tally: Tally) -> None:
    for question in questions:
        asked = question["question"]
        new = [number for number in numbers(question["answer"]) if number not in numbers(asked)]
        if not new:
            continue
        facts = json.loads(memory.skc("search", "--json", asked))["facts"]
        current = [statement(fact) for fact in facts if fact["status"] == "current"]
        found = any(new[0] in numbers(fact) for fact in current[:FIRST_FACTS])
        tally.count("update in the facts", found, f"{name}: {asked} ({new[0]})")


def numbers(text: str) -> list[str]:
    return [number.replace(",", "") for number in NUMBER.findall(text)]
