"""Prints the unlabelled sentences of a corpus on which the reader is least sure, which are the best ones to label next.

Usage: scripts/reader/run unsure DATA CHECKPOINT CORPUS [--among N] [--count N]
"""

import argparse
import random
from pathlib import Path

import torch

import corpus
import labels
from network import Reader
from train import BATCH, word_scores
from training import SEED


@torch.no_grad()
def chances_of_clause(reader: Reader, sentences: list[str]) -> dict[str, float]:
    """For each sentence, the chance that it has a clause worth keeping."""
    chances: dict[str, float] = {}
    ordered = sorted(sentences, key=len)
    for start in range(0, len(ordered), BATCH):
        batch = ordered[start : start + BATCH]
        odds, _, _ = word_scores(reader, [labels.example(sentence, [], True) for sentence in batch])
        chances.update(zip(batch, odds.sigmoid().tolist(), strict=True))
    return chances


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("corpus", choices=corpus.CORPORA)
    parser.add_argument("--among", type=int, default=5000)
    parser.add_argument("--count", type=int, default=500)
    arguments = parser.parse_args()

    reader = Reader().eval()
    reader.load_state_dict(torch.load(arguments.checkpoint))
    labelled = {row.split("\t")[0] for row in (labels.DATA / f"{arguments.corpus}.tsv").read_text().splitlines()}
    pool = [
        sentence for key, sentence in corpus.by_key(arguments.data, arguments.corpus).items() if key not in labelled
    ]
    chances = chances_of_clause(reader, random.Random(SEED).sample(pool, min(arguments.among, len(pool))))
    for sentence in sorted(chances, key=lambda sentence: abs(chances[sentence] - 0.5))[: arguments.count]:
        print(f"{corpus.key_of(sentence)}\t{sentence}")


if __name__ == "__main__":
    main()
