"""The public retrieval sets, as files for a store and questions about them.

The data folder holds:

- `locomo/*.json`: LoCoMo (Maharana et al. 2024; github.com/snap-research/locomo), with its authors' evidence labels.
- `longmemeval/*.json`: LongMemEval-S (Wu et al. 2025; github.com/xiaowu0162/LongMemEval), one question a file.
- `cranfield/`: Cleverdon's Cranfield collection in TREC's XML, judged by subject experts.
- `garden/vault` (github.com/flancian/garden) and `rfcs/text` (github.com/rust-lang/rfcs).
"""

import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    """Turn ids, or the names of files without their extension."""


@dataclass(frozen=True)
class Corpus:
    """What goes into one store."""

    name: str
    files: dict[str, str]
    questions: list[Question]
    now: str = "2026-01-01T12:00:00Z"

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            if not (folder / name).exists():
                (folder / name).write_text(text)


def turn_line(turn_id: str, speaker: str, text: str, time: datetime) -> str:
    return json.dumps({"id": turn_id, "speaker": speaker, "text": text, "time": f"{time.isoformat()}Z"}) + "\n"


def words(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{3,}", text.lower())}


def locomo_samples(data: Path) -> list[dict[str, Any]]:
    return [sample for path in sorted(data.glob("locomo/*.json")) for sample in json.loads(path.read_text())]


def locomo(data: Path, bursts: bool = False) -> Iterator[Corpus]:
    """With `bursts`, each sentence is a message of its own, as people type in real chats.

    The evidence is then the sentence of each evidence turn that shares the most words with the answer and the
    question. That is a rule's guess, and not the authors' label.
    """
    for sample in locomo_samples(data):
        chat = sample["conversation"]
        files: dict[str, str] = {}
        messages: dict[str, dict[str, str]] = {}
        for session in (key for key in chat if re.fullmatch(r"session_\d+", key)):
            time = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            lines = []
            for turn in chat[session]:
                text = turn["text"] + (f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
                parts = {f"{turn['dia_id']}.{n}": part for n, part in enumerate(re.split(r"(?<=[.!?]) +", text))}
                messages[turn["dia_id"]] = parts if bursts else {turn["dia_id"]: text}
                lines += [turn_line(key, turn["speaker"], part, time) for key, part in messages[turn["dia_id"]].items()]
            files[f"{session}.jsonl"] = "".join(lines)
        questions = []
        for qa in (qa for qa in sample["qa"] if qa["category"] <= 4):
            answer, asked = words(str(qa["answer"])), words(qa["question"])
            evidence = set()
            for named in re.findall(r"D\d+:\d+", " ".join(qa["evidence"])):
                shared = {
                    key: (2 * len(words(part) & answer) + len(words(part) & asked), len(part))
                    for key, part in messages.get(named, {}).items()
                }
                evidence |= {max(shared, key=shared.__getitem__)} if shared else set()
            questions += [Question(qa["question"], frozenset(evidence))] if evidence else []
        yield Corpus(sample["sample_id"], files, questions)


def longmemeval(data: Path) -> Iterator[Corpus]:
    """The set's own ids give the answer away, so sessions and turns are numbered afresh."""

    def time_of(text: str) -> datetime:
        return datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M")

    for path in sorted(data.glob("longmemeval/*.json")):
        sample = json.loads(path.read_text())
        files, evidence = {}, set()
        for s, (session, date) in enumerate(zip(sample["haystack_sessions"], sample["haystack_dates"], strict=True)):
            turns = {f"s{s}t{t}": turn for t, turn in enumerate(session)}
            lines = (turn_line(key, turn["role"], turn["content"], time_of(date)) for key, turn in turns.items())
            files[f"chat{s:03}.jsonl"] = "".join(lines)
            evidence |= {key for key, turn in turns.items() if turn.get("has_answer")}
        if evidence and not sample["question_id"].endswith("_abs"):
            now = f"{time_of(sample['question_date']).isoformat()}Z"
            yield Corpus(sample["question_id"], files, [Question(sample["question"], frozenset(evidence))], now)


def cranfield(data: Path) -> Iterator[Corpus]:
    """Judgements go by a query's position, not by its `<num>`."""
    folder = data / "cranfield"
    abstracts = re.findall(r"<docno>(\d+)<.*?<text>(.*?)</text>", (folder / "cran.all.1400.xml").read_text(), re.S)
    queries = re.findall(r"<title>(.*?)</title>", (folder / "cran.qry.xml").read_text(), re.S)
    relevant: list[set[str]] = [set() for _ in queries]
    for query, _, abstract, grade in map(str.split, (folder / "cranqrel.trec.txt").read_text().strip().splitlines()):
        relevant[int(query) - 1] |= {f"a{abstract}"} if int(grade) > 0 else set()
    questions = [Question(" ".join(text.split()), frozenset(ids)) for text, ids in zip(queries, relevant, strict=True)]
    yield Corpus("all", {f"a{number}.txt": text for number, text in abstracts}, questions)


def half_remembered(data: Path) -> Iterator[Corpus]:
    """Looking for one note by its title, or by a few of its rarer words and at times a wrong one.

    The queries are drawn by a rule, so they measure no quality. They keep a fit from neglecting keywords and titles.
    """
    for name, pattern, size in (("garden", "garden/vault/*.md", 1500), ("rfcs", "rfcs/text/*.md", 100)):
        chance = random.Random(1)
        files = {path.name: path.read_text() for path in chance.sample(sorted(data.glob(pattern)), size)}
        holders = Counter(word for text in files.values() for word in set(re.findall(r"\b[a-z]{4,}\b", text)))
        questions = []
        for file, text in files.items():
            title, paragraph = Path(file).stem, chance.choice(text.split("\n\n"))
            rare = sorted(set(re.findall(r"\b[a-z]{4,}\b", paragraph)), key=lambda word: (holders[word], word))[:8]
            if chance.random() < 0.3 and re.search("[a-z]{4}", title) and text.strip():
                questions.append(Question(" ".join(re.findall(r"[^\W\d_]+", title)), frozenset([title])))
            elif len(rare) == 8:
                wrong = chance.sample(sorted(holders), chance.randint(0, 1))
                questions.append(
                    Question(" ".join(chance.sample(rare, chance.randint(2, 3)) + wrong), frozenset([title]))
                )
        yield Corpus(name, files, questions[:150])


SETS: dict[str, Callable[[Path], Iterator[Corpus]]] = {
    "locomo": locomo,
    "bursts": lambda data: locomo(data, bursts=True),
    "longmemeval": longmemeval,
    "cranfield": cranfield,
    "known-item": half_remembered,
}
