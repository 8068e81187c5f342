"""Fits the ranker's weights: the softmax over a question's candidates should put its mass on the evidence."""

import tomllib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WEIGHTS = Path(__file__).resolve().parents[2] / "src/search/weights.toml"
SIGNALS = list(tomllib.loads(WEIGHTS.read_text()))
FOLDS = 3
# No set has enough identifiers to learn this from, and an exact one must win.
FIXED = {"exact": 12.0}
# The say that each set has, whatever its size. Those made by a rule have less.
SAY = {"locomo": 1.0, "longmemeval": 0.5, "cranfield": 0.7, "bursts": 0.5, "known-item": 0.3}
SHRINKAGE = 1e-3
ABLATIONS = [[name] for name in SIGNALS if name not in FIXED] + [
    ["whole_words", "whole_meaning"],
    ["meaning", "context", "whole_meaning", "feedback"],
]


@dataclass(frozen=True)
class Example:
    dataset: str
    fold: int
    candidates: list[str]
    signals: list[dict[str, float]]
    evidence: frozenset[str]

    @cached_property
    def matrix(self) -> Floats:
        return np.array([[own.get(name, 0.0) for name in SIGNALS] for own in self.signals]).reshape(-1, len(SIGNALS))

    @cached_property
    def distinct(self) -> list[int]:
        """Where each turn or file first stands among the candidates."""
        return [self.candidates.index(candidate) for candidate in dict.fromkeys(self.candidates)]

    def ranked(self, weights: Floats) -> list[str]:
        return list(dict.fromkeys(self.candidates[at] for at in np.argsort(-self.matrix @ weights, kind="stable")))


def weights(examples: list[Example], without: set[str]) -> Floats:
    """By Newton's method. The loss is convex, so halving a step that overshoots is enough."""
    examples = [example for example in examples if example.evidence & set(example.candidates)]
    sizes, width = Counter(example.dataset for example in examples), max(len(example.distinct) for example in examples)
    say = np.array([SAY[example.dataset] / sizes[example.dataset] for example in examples])
    values = np.zeros((len(examples), width, len(SIGNALS)))
    padding = np.full((len(examples), width), -np.inf)
    wanted = np.zeros(len(SIGNALS))
    for row, example in enumerate(examples):
        values[row, : len(example.distinct)] = example.matrix[example.distinct]
        padding[row, : len(example.distinct)] = 0
        evidence = [at for at in example.distinct if example.candidates[at] in example.evidence]
        wanted += say[row] * example.matrix[evidence].mean(axis=0)

    def loss(trial: Floats) -> float:
        spread = np.log(np.exp(values @ trial + padding).sum(axis=1))
        return float(say @ spread - wanted @ trial + SHRINKAGE / 2 * trial @ trial)

    free = [at for at, name in enumerate(SIGNALS) if name not in FIXED and name not in without]
    found = np.array([FIXED.get(name, 0.0) for name in SIGNALS])
    for _ in range(7):
        chances = np.exp(values @ found + padding)
        chances /= chances.sum(axis=1, keepdims=True)
        expected = (chances[:, None, :] @ values)[:, 0]
        spread = (values * np.sqrt(chances * say[:, None])[:, :, None]).reshape(-1, len(SIGNALS))
        curvature = spread.T @ spread - (expected.T * say) @ expected + SHRINKAGE * np.eye(len(SIGNALS))
        slope = say @ expected - wanted + SHRINKAGE * found
        step = np.zeros(len(SIGNALS))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        while not loss(found - step) <= loss(found):
            step /= 2
        found = found - step
    return found


def write(examples: list[Example]) -> None:
    lines = [f"{name} = {weight:.1f}\n" for name, weight in zip(SIGNALS, weights(examples, set()), strict=True)]
    WEIGHTS.write_text(
        "# Written by scripts/bench/retrieval.py --fit. signals.rs says what each means.\n" + "".join(lines)
    )
