"""Trains the answerer, and writes it to ort-models/answerer/. Its README there describes the data.

Usage: scripts/reader/run answerer [--epochs N]
"""

import argparse
import random
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from network import Answerer, tokenizer
from training import SEED, export, train

FOLDER = Path(__file__).resolve().parents[2] / "ort-models/answerer"
LEARNING_RATE = 6e-5
AVERAGE_DECAY = 0.95
BLOCKS_A_STEP = 2
HELD_OUT_EVERY = 25
# src/inference/answerer.rs has the same three limits.
QUESTION_PIECES, CONTEXT_PIECES, SENTENCE_PIECES = 32, 28, 64
# This share of the sentences is put after another of its block, whose answer must not count for it.
AFTER_ANOTHER = 0.25


@dataclass(frozen=True)
class Line:
    # It is empty for a sentence that answers nothing.
    question: str
    context: str
    sentence: str


Block = list[Line]


def blocks() -> list[Block]:
    texts = [text for file in sorted(FOLDER.glob("data/*.txt")) for text in file.read_text().split("\n\n")]
    found = [[Line(*map(str.strip, line.split("||"))) for line in text.splitlines() if line.strip()] for text in texts]
    return [block for block in found if any(line.question for line in block)]


@cache
def pieces(text: str) -> list[int]:
    return list(tokenizer().encode(text, add_special_tokens=False).ids)


def encode(question: str, line: Line) -> tuple[list[int], list[int]]:
    """Gives the ids of `[CLS] question [SEP] context | sentence [SEP]`, and a 1 for each after the first `[SEP]`."""
    start, end = map(tokenizer().token_to_id, ("[CLS]", "[SEP]"))
    first = [start, *pieces(question)[:QUESTION_PIECES], end]
    second = [*pieces(line.context)[-CONTEXT_PIECES:], *pieces("|"), *pieces(line.sentence)[:SENTENCE_PIECES], end]
    return first + second, [0] * len(first) + [1] * len(second)


def varied(line: Line, block: Block) -> Line:
    """Changes the context and the closing marks, so that the model can't go by those."""
    question = line.question and line.question.removesuffix("?") + random.choice(["", "", "?"])
    other = random.choice([other for other in block if other is not line] or [Line("", "", "")])
    context = f"{line.context} {other.sentence}" if random.random() < AFTER_ANOTHER else line.context
    sentence = line.sentence.removesuffix(".") if random.random() < 0.2 else line.sentence
    return replace(line, question=question, context=context, sentence=sentence)


def log_odds(answerer: Answerer, block: Block) -> tuple[Tensor, Tensor]:
    """Has a row for each question and a column for each sentence. Also gives the column that answers each."""
    asking = [number for number, line in enumerate(block) if line.question]
    ids, types = map(list, zip(*(encode(block[row].question, line) for row in asking for line in block), strict=True))
    odds, _ = answerer.run_batch(ids, types)
    return odds.reshape(len(asking), len(block)), torch.tensor(asking)


def loss_of(answerer: Answerer, block: Block) -> Tensor:
    odds, right = log_odds(answerer, [varied(line, block) for line in block])
    # The labels are a model's, so none is taken as certain.
    wanted = functional.one_hot(right, len(block)) * 0.97 + 0.01
    each_pair = functional.binary_cross_entropy_with_logits(odds, wanted, reduction="sum") / len(right)
    return each_pair + functional.cross_entropy(odds, right)


@torch.no_grad()
def report(answerer: Answerer, held_out: list[Block]) -> None:
    rows = [pair for block in held_out for pair in zip(*log_odds(answerer, block), strict=True)]
    first = sum(int(odds.argmax() == right) for odds, right in rows)
    accepted = sum(int(odds[right] > 0) for odds, right in rows)
    misled = sum(int((odds > 0).sum() > (odds[right] > 0)) for odds, right in rows)
    print(f"Of {len(rows)} questions: the answer is first in {first}, accepted in {accepted}, another is in {misled}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=2)
    epochs = parser.parse_args().epochs
    random.seed(SEED)
    torch.manual_seed(SEED)

    everything = blocks()
    kept = [block for number, block in enumerate(everything) if number % HELD_OUT_EVERY]
    answerer = Answerer().eval()
    report(answerer, everything[::HELD_OUT_EVERY])
    order = [block for _ in range(epochs) for block in random.sample(kept, len(kept))]
    steps = [order[start : start + BLOCKS_A_STEP] for start in range(0, len(order), BLOCKS_A_STEP)]
    losses = (torch.stack([loss_of(answerer, block) for block in step]).mean() for step in steps)
    train(answerer, losses, len(steps), LEARNING_RATE, AVERAGE_DECAY)
    report(answerer, everything[::HELD_OUT_EVERY])
    export(answerer, FOLDER / "model.onnx.zst")


if __name__ == "__main__":
    main()
