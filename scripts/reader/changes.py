"""Teaches the reader which later sentences end an earlier one.

A block is a few weeks of one person's life. Each of its lines has three sentences, separated by ` || `: an earlier
one, a later one that ends it, and another later one that looks alike and leaves it true.
"""

import random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import labels
from network import DIRECTION, SCALE, SENTENCE_SCORE, Reader


class Change(NamedTuple):
    earlier: str
    later: str
    look_alike: str


Block = list[Change]


def blocks() -> list[Block]:
    files = sorted((labels.DATA / "changes").glob("*.txt"))
    texts = [text for file in files for text in file.read_text().strip().split("\n\n")]
    return [[Change(*line.split(" || ")) for line in text.splitlines()] for text in texts]


def words_of(sentence: str, is_varied: bool) -> list[str]:
    if is_varied and random.random() < 0.2:
        sentence = sentence.lower()
    if is_varied and random.random() < 0.3:
        sentence = sentence.removesuffix(".") if sentence.endswith(".") else f"{sentence}."
    return labels.WORD.findall(sentence)


def log_odds(reader: Reader, block: Block) -> Tensor:
    """Has a row for each earlier sentence, and a column for each later one and then each look-alike."""
    sentences = [sentence for column in zip(*block, strict=True) for sentence in column]
    _, means, _ = reader.read([words_of(sentence, reader.training) for sentence in sentences])
    directions, as_earlier, as_later = means[:, SENTENCE_SCORE + 1 :].split([DIRECTION, 1, 1], dim=1)
    directions = functional.normalize(directions, dim=1)
    size = len(block)
    odds: Tensor = SCALE * directions[:size] @ directions[size:].T + as_earlier[:size] + as_later[size:].T
    return odds


def loss_of(reader: Reader, block: Block) -> Tensor:
    odds = log_odds(reader, block)
    size = len(block)
    wanted = torch.eye(size, 2 * size)
    each_pair = functional.binary_cross_entropy_with_logits(odds, wanted, reduction="sum") / size
    best_of_row = functional.cross_entropy(odds, torch.arange(size))
    return each_pair + best_of_row


@torch.no_grad()
def report(reader: Reader, held_out: list[Block]) -> None:
    """Prints the shares of changes, look-alikes and unrelated pairs that get each chance or more."""
    tables = [log_odds(reader, block).sigmoid() for block in held_out]
    ending = torch.cat([table.diagonal() for table in tables])
    alike = torch.cat([table.diagonal(len(table)) for table in tables])
    unrelated = torch.cat([table[torch.eye(len(table)).repeat(1, 2) == 0] for table in tables])
    for least in (0.2, 0.35, 0.5, 0.65, 0.8, 0.9):
        shares = [100 * float((chances >= least).float().mean()) for chances in (ending, alike, unrelated)]
        print(f"chance {least}: changes {shares[0]:.0f}%, look-alikes {shares[1]:.0f}%, unrelated {shares[2]:.1f}%")
