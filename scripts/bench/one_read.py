"""Measures how well a model answers from one `results.md` alone.

1. `pages DATA SET OUT` writes a page for each question into OUT/pages/, and the keys into OUT/keys.jsonl.
2. A model that sees only a page answers its question, as `{"id": …, "answer": …}` in OUT/answers*.jsonl.
3. `sheet OUT` prints each answer beside its key. A model grades those, as `{"id": …, "right": …}` in OUT/grades*.jsonl.
4. `grade OUT` prints the share that is right, and the size of the pages.

The sets are `locomo`, `longmemeval` and `beam`, in the folders that datasets.py and beam.py describe.
"""

import argparse
import json
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from statistics import mean
from typing import Any

import beam
import datasets
from scoring import follow, temporary_memory

# This cuts text about as finely as the tokenizers of today's large models do.
TOKEN = re.compile(r"[A-Za-z]{1,8}|\d{1,3}|[^\w\s]{1,2}|\S")
# BEAM's other abilities are graded by a rubric, and have no one answer.
BEAM_ABILITIES = (
    "abstention",
    "information_extraction",
    "knowledge_update",
    "multi_session_reasoning",
    "temporal_reasoning",
)


@dataclass(frozen=True)
class Store:
    files: dict[str, str]
    now: str
    # Each question with its key.
    questions: list[tuple[str, str]]


def locomo(data: Path) -> Iterator[Store]:
    for corpus, sample in zip(datasets.locomo(data), datasets.locomo_samples(data), strict=True):
        yield Store(
            corpus.files,
            corpus.now,
            [(qa["question"], str(qa["answer"])) for qa in sample["qa"] if qa["category"] <= 4],
        )


def longmemeval(data: Path) -> Iterator[Store]:
    keys = {sample["question_id"]: sample["answer"] for sample in map(read_json, data.glob("longmemeval/*.json"))}
    for corpus in datasets.longmemeval(data):
        yield Store(corpus.files, corpus.now, [(corpus.questions[0].text, str(keys[corpus.name]))])


def beam_chats(data: Path) -> Iterator[Store]:
    for chat in sorted(data.glob("beam/*/chat.json")):
        text, end = beam.conversation(chat)
        by_ability = read_json(chat.with_name("questions.json"))
        asked = [one for ability in BEAM_ABILITIES for one in by_ability[ability]]
        questions = [(one["question"], str(one.get("answer") or one["ideal_response"])) for one in asked]
        yield Store({"chat.jsonl": text}, f"{(end + timedelta(days=1)).isoformat()}Z", questions)


SETS: dict[str, Callable[[Path], Iterator[Store]]] = {"locomo": locomo, "longmemeval": longmemeval, "beam": beam_chats}


def read_json(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_text()))


def rows_by_id(folder: Path, pattern: str) -> dict[str, dict[str, Any]]:
    rows = (json.loads(line) for file in folder.glob(pattern) for line in file.read_text().splitlines() if line)
    return {row["id"]: row for row in rows}


def write_pages(stores: list[Store], out: Path, size: int) -> None:
    everything = [(number, question) for number, store in enumerate(stores) for question in store.questions]
    chosen = random.Random(1).sample(everything, min(size, len(everything)))
    (out / "pages").mkdir(parents=True)
    keys: list[dict[str, str]] = []
    for number in sorted({number for number, _ in chosen}):
        with temporary_memory(embedder=True, now=stores[number].now) as memory:
            follow(memory, "chats", stores[number].files)
            for question, key in (question for owner, question in chosen if owner == number):
                name = f"{len(keys):04}"
                heading = f"Question {name}, asked on {stores[number].now[:10]}: {question}\n\n"
                (out / "pages" / f"{name}.md").write_text(heading + memory.skc("search", question))
                keys.append({"id": name, "question": question, "key": key})
    (out / "keys.jsonl").write_text("".join(json.dumps(row) + "\n" for row in keys))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    pages = commands.add_parser("pages")
    pages.add_argument("data", type=Path)
    pages.add_argument("set", choices=SETS)
    pages.add_argument("--size", type=int, default=10_000, help="draw this many of the questions")
    for command in (pages, commands.add_parser("sheet"), commands.add_parser("grade")):
        command.add_argument("out", type=Path)
    options = parser.parse_args()
    if options.command == "pages":
        return write_pages(list(SETS[options.set](options.data)), options.out, options.size)

    keys = rows_by_id(options.out, "keys.jsonl")
    if options.command == "sheet":
        answers = rows_by_id(options.out, "answers*.jsonl")
        print(*(json.dumps(row | answers[name]) for name, row in keys.items()), sep="\n")
    else:
        grades = rows_by_id(options.out, "grades*.jsonl")
        texts = [page.read_text() for page in (options.out / "pages").iterdir()]
        right = round(100 * mean(bool(grades[name]["right"]) for name in keys), 1)
        sizes = {
            "tokens": round(mean(len(TOKEN.findall(text)) for text in texts)),
            "bytes": round(mean(map(len, texts))),
        }
        print(json.dumps({"questions": len(keys), "right": right, **sizes}))


if __name__ == "__main__":
    main()
