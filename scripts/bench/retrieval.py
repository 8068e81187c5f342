"""Measures what skc finds through its mount, with default settings, on the sets that datasets.py describes.

It also fits the ranker's weights again without each third of the data, to score that third, and without each signal.
"""

import argparse
import json
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import datasets
import fit
from memory import Memory

CANDIDATES = 100
FOREIGN_QUESTIONS = 300


@dataclass(frozen=True)
class Asked:
    """One question, as the product answered it."""

    example: fit.Example
    hits: list[str]
    match: str
    foreign_matches: list[str]
    """What this store made of some questions that belong to another."""


def id_of(hit: dict[str, Any]) -> str:
    return str(hit["turn"] or Path(hit["origin"]).stem)


def ask_all(name: str, corpora: list[datasets.Corpus], others: list[datasets.Corpus], work: Path) -> Iterator[Asked]:
    chance, total = random.Random(1), sum(len(corpus.questions) for corpus in corpora)
    for number, corpus in enumerate(corpora):
        foreign = [question.text for other in others if other.name != corpus.name for question in other.questions]
        corpus.write(work / name / corpus.name / "files")
        with Memory(work / name / corpus.name, corpus.now).mounted() as memory:
            memory.skc("add", memory.folder / "files")
            memory.wait()
            for position, question in enumerate(corpus.questions):
                results = memory.results(question.text)
                pool = json.loads(memory.skc("search", "--json", "--explain", f"{question.text} limit:{CANDIDATES}"))[
                    "hits"
                ]
                signals = [
                    {key: share["value"] for key, share in hit["explanation"]["signals"].items()} for hit in pool
                ]
                # Questions about one conversation stay in one fold.
                fold = (number if len(corpora) >= fit.FOLDS else position) % fit.FOLDS
                example = fit.Example(name, fold, [id_of(hit) for hit in pool], signals, question.evidence)
                strangers = chance.sample(foreign, math.ceil(FOREIGN_QUESTIONS / total))
                verdicts = [memory.results(text)["match"] for text in strangers]
                yield Asked(example, [id_of(hit) for hit in results["hits"]], results["match"], verdicts)


def headline(example: fit.Example, hits: Sequence[str]) -> float:
    """Recall@10 for conversations, and nDCG@10 for files. A file's second passage earns nothing."""
    ranks = [hits.index(wanted) for wanted in example.evidence if wanted in hits[:10]]
    if example.dataset not in ("cranfield", "known-item"):
        return len(ranks) / len(example.evidence)
    ideal = sum(1 / math.log2(rank + 2) for rank in range(min(10, len(example.evidence))))
    return sum(1 / math.log2(rank + 2) for rank in ranks) / ideal


def percent(values: Iterator[float] | list[float]) -> str:
    return f"{100 * mean(values):.1f}"


def table(head: list[str], rows: list[list[str]]) -> None:
    print("", *(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows]), sep="\n")


def held_out(examples: list[fit.Example], without: set[str]) -> list[str]:
    """Each set's figure, with weights that never saw the question's fold."""
    weights = [fit.weights([other for other in examples if other.fold != fold], without) for fold in range(fit.FOLDS)]
    scores = [(example.dataset, headline(example, example.ranked(weights[example.fold]))) for example in examples]
    return [percent(score for name, score in scores if name == wanted) for wanted in dict(scores)]


def report(asked: dict[str, list[Asked]], ablate: bool) -> None:
    examples = [one.example for group in asked.values() for one in group]
    rows = []
    for (name, group), crossed in zip(asked.items(), held_out(examples, set()), strict=True):
        found = [[wanted in one.hits for wanted in one.example.evidence] for one in group]
        own = percent(headline(one.example, one.hits) for one in group)
        rows.append([name, str(len(group)), own, crossed, percent(map(any, found)), percent(map(all, found))])
    table(["Set", "Questions", "Shipped weights", "Cross-validated", "Any", "All"], rows)

    rows = []
    for name, group in asked.items():
        foreign = [verdict for one in group for verdict in one.foreign_matches]
        rows.append([name, percent(one.match == "good" for one in group), percent(v != "good" for v in foreign)])
    table(["Set", "Own questions called `good`", "Others' questions called `weak` or `none`"], rows)

    if ablate:
        table(["Without", *asked], [[", ".join(group), *held_out(examples, set(group))] for group in fit.ABLATIONS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("target/retrieval"), help="keeps the stores between runs")
    parser.add_argument("--sets", nargs="+", choices=datasets.SETS, default=list(datasets.SETS))
    parser.add_argument("--ablate", action="store_true", help="also show the figures without each signal")
    parser.add_argument("--fit", action="store_true", help=f"write {fit.WEIGHTS.name}; then build and measure again")
    options = parser.parse_args()
    corpora = {name: list(load(options.data)) for name, load in datasets.SETS.items()}
    # Foreign questions are real ones, from every other conversation and collection.
    others = [corpus for name in ("locomo", "longmemeval", "cranfield") for corpus in corpora[name]]
    asked = {name: list(ask_all(name, corpora[name], others, options.work.resolve())) for name in options.sets}
    report(asked, options.ablate)
    if options.fit:
        fit.write([one.example for group in asked.values() for one in group])


if __name__ == "__main__":
    main()
