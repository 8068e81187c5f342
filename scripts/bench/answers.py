"""Measures `skc ask`: whether it leads with a sentence that answers, and whether it says "not known" when it should.

The questions are those of some lives, as lives.py describes them, and of `locomo/*.json` in the data folder. LoCoMo's
category 5 asks of one speaker what the other has said, so it has no answer. Each figure is also given with weights that
were fitted without the question's life or conversation.
"""

import argparse
import json
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import datasets
import lives
from fit import Floats
from memory import Memory
from retrieval import percent, table
from scoring import follow, temporary_memory

WEIGHTS = Path(__file__).resolve().parents[2] / "src/search/answer_weights.toml"
SIGNALS = list(tomllib.loads(WEIGHTS.read_text()))
FOLDS = 3
SHRINKAGE = 2e-4
STEPS, STEP_SIZE, MOMENTUM = 600, 0.7, 0.95
# Refusing a question that has an answer costs more than quoting the nearest sentence. So "not known" counts this much.
SAY_OF_UNANSWERABLE = 0.6
SAY = {"lives": 1.0, "locomo": 0.5}

Quote = dict[str, Any]


@dataclass(frozen=True)
class Asked:
    dataset: str
    fold: int
    is_answerable: bool
    # A row of signals for each sentence that was weighed, and whether that sentence answers.
    signals: Floats
    is_right: list[bool]

    def outcome(self, weights: Floats) -> tuple[bool, bool, bool]:
        """Whether it is refused, whether the first sentence is right, and whether one of the first three is."""
        scores = self.signals @ weights
        is_known = np.exp(scores).sum() >= 1
        ranked = [self.is_right[at] for at in np.argsort(-scores)] if is_known else []
        return not is_known, any(ranked[:1]), any(ranked[:3])


def ask(memory: Memory, dataset: str, fold: int, question: str, answers: Callable[[Quote], bool] | None) -> Asked:
    quotes = json.loads(memory.skc("ask", "--json", "--explain", question))["quotes"]
    shares = [quote["explanation"]["signals"] for quote in quotes]
    rows = [[own[name]["value"] if name in own else 0.0 for name in SIGNALS] for own in shares]
    is_right = [answers is not None and answers(quote) for quote in quotes]
    return Asked(dataset, fold, answers is not None, np.array(rows).reshape(-1, len(SIGNALS)), is_right)


def has_keys(keys: list[str]) -> Callable[[Quote], bool]:
    return lambda quote: lives.has(quote["text"], keys)


def is_evidence(qa: dict[str, Any]) -> Callable[[Quote], bool]:
    """A sentence of an evidence turn answers if it has a word of the answer. A date is seldom spelled out there."""
    words = datasets.words(str(qa["answer"]))
    return lambda quote: (
        quote["turn"] in qa["evidence"] and bool(qa["category"] == 2 or words & datasets.words(quote["text"]))
    )


def of_lives(folders: list[Path]) -> Iterator[Asked]:
    for number, life in enumerate(folders):
        expected = json.loads((life / "expect.json").read_text())
        with temporary_memory(embedder=True) as memory:
            if "me" in expected:
                memory.skc("me", expected["me"])
            lives.load(memory, life)
            for known in expected["know"]:
                yield ask(memory, "lives", number % FOLDS, known["question"], has_keys(known["keys"]))
            for question in expected["unanswerable"]:
                yield ask(memory, "lives", number % FOLDS, question, None)


def of_locomo(data: Path) -> Iterator[Asked]:
    for number, (corpus, sample) in enumerate(zip(datasets.locomo(data), datasets.locomo_samples(data), strict=True)):
        with temporary_memory(embedder=True, now=corpus.now) as memory:
            follow(memory, "chats", corpus.files)
            for qa in sample["qa"]:
                yield ask(
                    memory, "locomo", number % FOLDS, qa["question"], is_evidence(qa) if qa["category"] < 5 else None
                )


def fitted(questions: list[Asked]) -> Floats:
    """The softmax over a question's sentences and "not known" should put its mass on what is right."""
    questions = [asked for asked in questions if any(asked.is_right) or not asked.is_answerable]
    width = 1 + max(len(asked.is_right) for asked in questions)
    values = np.zeros((len(questions), width, len(SIGNALS)))
    is_choice = np.zeros((len(questions), width))
    is_wanted = np.zeros((len(questions), width))
    for row, asked in enumerate(questions):
        values[row, 1 : 1 + len(asked.is_right)] = asked.signals
        is_choice[row, : 1 + len(asked.is_right)] = 1
        is_wanted[row, : 1 + len(asked.is_right)] = [not asked.is_answerable, *asked.is_right]
    groups = [(asked.dataset, asked.is_answerable) for asked in questions]
    say = np.array(
        [SAY[name] * (1 if has else SAY_OF_UNANSWERABLE) / groups.count((name, has)) for name, has in groups]
    )

    weights = np.zeros(len(SIGNALS))
    velocity = np.zeros(len(SIGNALS))
    for _ in range(STEPS):
        odds = np.exp(values @ weights) * is_choice
        excess = odds / odds.sum(axis=1, keepdims=True) - odds * is_wanted / (odds * is_wanted).sum(
            axis=1, keepdims=True
        )
        slope = np.tensordot(excess * (say / say.sum())[:, None], values) + SHRINKAGE * weights
        velocity = MOMENTUM * velocity + slope
        weights -= STEP_SIZE * velocity
    return weights


def report(questions: list[Asked]) -> None:
    shipped = np.array(list(tomllib.loads(WEIGHTS.read_text()).values()))
    held_out = [fitted([asked for asked in questions if asked.fold != fold]) for fold in range(FOLDS)]
    rows = []
    for name in SAY:
        for label, weights in (("Shipped", [shipped] * FOLDS), ("Cross-validated", held_out)):
            outcomes = [
                (asked.is_answerable, *asked.outcome(weights[asked.fold]))
                for asked in questions
                if asked.dataset == name
            ]
            first = percent(is_first for has, _, is_first, _ in outcomes if has)
            in_three = percent(is_in_three for has, _, _, is_in_three in outcomes if has)
            refused = [
                percent(is_refused for has, is_refused, _, _ in outcomes if has == wanted) for wanted in (True, False)
            ]
            rows.append([name, label, first, in_three, *refused])
    table(["Set", "Weights", "Leads with it", "In three", "Answerable, refused", "Unanswerable, refused"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("lives", type=Path, nargs="+")
    parser.add_argument("--fit", action="store_true", help=f"write {WEIGHTS.name}; then build and measure again")
    options = parser.parse_args()
    questions = [*of_lives(options.lives), *of_locomo(options.data)]
    report(questions)
    if options.fit:
        lines = [f"{name} = {weight:.1f}\n" for name, weight in zip(SIGNALS, fitted(questions), strict=True)]
        heading = "# Written by scripts/bench/answers.py --fit. answers.rs says what each means.\n"
        WEIGHTS.write_text(heading + "".join(lines))


if __name__ == "__main__":
    main()
