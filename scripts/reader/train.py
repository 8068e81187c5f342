"""Trains the reader, and writes it to ort-models/reader/. The same data, seed and processor give the same model.

Usage: scripts/reader/run train DATA [--epochs N] [--checkpoint FILE] [--tagger FILE]
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, groupby
from pathlib import Path

import torch
from torch import Tensor

import changes
import labels
import network
from labels import CLAUSE_TAGS, FIRST_KIND, WORD_TAGS, Example, Word
from network import SENTENCE_SCORE, Reader
from training import SEED, compress, export, train

BATCH = 24
LEARNING_RATE = 2e-4
EPOCHS_OF_CHANGES = 3
# How slowly the running average of the weights forgets, in each stage.
AVERAGE_DECAY_OF_TAGS, AVERAGE_DECAY_OF_VECTORS = 0.985, 0.9
# The shares of examples that are joined to another, and of words that are hidden.
JOINED, HIDDEN = 0.08, 0.04
JOINTS = [[","], [","], [",", "and"], [",", "so"], ["and"], ["but"], ["-"], [";"]]
# One example in this many is kept out of training, to show how well the spans are found.
HELD_OUT_EVERY = 25
OUTPUT = labels.DATA.parent
DENIAL = WORD_TAGS.index("N")

Names = dict[int, list[list[Word]]]


def runs_by_name(example: Example) -> Iterator[tuple[int, list[Word]]]:
    return ((tag, list(words)) for tag, words in groupby(example.words, key=lambda word: word.word_tag))


def names_in(examples: list[Example]) -> Names:
    names: Names = {}
    for example in examples:
        for tag, words in runs_by_name(example):
            if tag not in (0, DENIAL):
                names.setdefault(tag, []).append(words)
    return names


def varied(example: Example, names: Names) -> Example:
    """Swaps names and case, and drops the full stop, so that the model can't learn those by heart."""
    words: list[Word] = []
    for tag, run in runs_by_name(example):
        if tag in names and random.random() < 0.3:
            run = [replace(word, clause_tag=run[0].clause_tag) for word in random.choice(names[tag])]
        words += run
    chance = random.random()
    if chance < 0.15:
        words = [replace(word, text=word.text.lower()) for word in words]
    elif chance < 0.3:
        words[0] = replace(words[0], text=words[0].text.capitalize())
    if words[-1].text == "." and len(words) > 1 and random.random() < 0.3:
        words.pop()
    elif words[-1].text.isalnum() and random.random() < 0.3:
        words.append(Word("."))
    return Example(words, example.is_complete)


def joined(example: Example, other: Example) -> Example:
    """Runs two sentences together, as people do when they write in a hurry."""
    first, second = random.sample([example.words, other.words], 2)
    while len(first) > 1 and first[-1].text in ".!?":
        first = first[:-1]
    start = (
        second[0] if second[0].word_tag or second[0].text == "I" else replace(second[0], text=second[0].text.lower())
    )
    words = [*first, *map(Word, random.choice(JOINTS)), start, *second[1:]]
    return Example(words, example.is_complete and other.is_complete and not other.has_clause())


def with_hidden_words(example: Example) -> Example:
    words = [replace(word, text=network.HIDDEN_WORD) if random.random() < HIDDEN else word for word in example.words]
    return Example(words, example.is_complete)


def one_epoch(examples: list[Example], names: Names) -> list[Example]:
    short = [example for example in examples if 3 <= len(example.words) <= 12 and not example.has_clause()]
    mixed = [joined(example, random.choice(short)) if random.random() < JOINED else example for example in examples]
    return [with_hidden_words(varied(example, names)) for example in mixed]


def batches(examples: list[Example]) -> list[list[Example]]:
    """Examples of one length go together, so that little is padding."""
    by_length = sorted(examples, key=lambda example: len(example.words) + 3 * random.random())
    cut = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    random.shuffle(cut)
    return cut


def word_scores(reader: Reader, batch: list[Example]) -> tuple[Tensor, Tensor, list[tuple[Example, Word]]]:
    """Gives the log odds that each sentence has a clause, a row of scores for each word that fits, and those words."""
    rows, means, starts = reader.read([[word.text for word in example.words] for example in batch])
    firsts = [number * rows.shape[1] + start for number, fitting in enumerate(starts) for start in fitting]
    pairs = zip(batch, starts, strict=True)
    words = [(example, word) for example, fitting in pairs for word in example.words[: len(fitting)]]
    return means[:, SENTENCE_SCORE], rows.flatten(0, 1)[firsts, :SENTENCE_SCORE], words


def allowed_clause_tags(example: Example, word: Word) -> list[bool]:
    """Where times and old values were not labelled, a bare word of a clause's sentence may be either."""
    allowed = {word.clause_tag}
    if not example.is_complete and CLAUSE_TAGS[word.clause_tag] == "" and example.has_clause():
        allowed |= {CLAUSE_TAGS.index("T"), CLAUSE_TAGS.index("X")}
    return [tag in allowed for tag in range(len(CLAUSE_TAGS))]


def loss_of(reader: Reader, batch: list[Example], tags_bare_sentences: bool) -> Tensor:
    """The words of bare sentences first teach what is worth keeping. Later they are left out, so that the tags say
    where the clause is if there is one, and a sentence that the reader doubts still gets whole spans."""
    odds, scores, words = word_scores(reader, batch)
    clause_scores, name_scores = scores.split([len(CLAUSE_TAGS), len(WORD_TAGS)], dim=1)
    allowed = torch.tensor([allowed_clause_tags(example, word) for example, word in words])
    clause_loss = -clause_scores.log_softmax(dim=1).masked_fill(~allowed, -1e4).logsumexp(dim=1)
    # The verb decides whether there is a clause at all.
    weights = torch.tensor([2.0 if word.clause_tag >= FIRST_KIND else 1.0 for _, word in words])
    weights *= torch.tensor([tags_bare_sentences or example.has_clause() for example, _ in words])
    # Names were marked only in sentences that have a clause.
    names = [word.word_tag if example.is_complete and example.has_clause() else -100 for example, word in words]
    name_loss = torch.nn.functional.cross_entropy(name_scores, torch.tensor(names), reduction="sum")
    # Labellers disagree on some sentences, so none is taken as certain.
    wanted = torch.tensor([0.97 if example.has_clause() else 0.02 for example in batch])
    sentence_loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, wanted)
    word_loss: Tensor = ((weights * clause_loss).sum() + name_loss) / (len(batch) * len(words)) ** 0.5
    return word_loss + 2 * sentence_loss


def new_weights(reader: Reader) -> list[Tensor]:
    return [*reader.tags.parameters(), *reader.vectors.parameters()]


def learn_tags(reader: Reader, examples: list[Example], epochs: int) -> None:
    names = names_in(examples)
    steps = epochs * len(batches(examples))
    losses = (loss_of(reader, batch, True) for _ in range(epochs) for batch in batches(one_epoch(examples, names)))
    train(reader, losses, steps, LEARNING_RATE, AVERAGE_DECAY_OF_TAGS, new_weights(reader))


def learn_vectors(reader: Reader, examples: list[Example], blocks: list[changes.Block]) -> None:
    """Each step has a block of changes, and a batch of tags so that those are not forgotten."""
    rounds = [block for _ in range(EPOCHS_OF_CHANGES) for block in random.sample(blocks, len(blocks))]
    tagged = cycle(batches(one_epoch(examples, names_in(examples))))
    losses = (changes.loss_of(reader, block) + loss_of(reader, next(tagged), False) for block in rounds)
    train(reader, losses, len(rounds), LEARNING_RATE / 2, AVERAGE_DECAY_OF_VECTORS, new_weights(reader))


@torch.no_grad()
def report(reader: Reader, examples: list[Example]) -> None:
    """Prints the F1 of each tag, counted by words."""
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for batch in batches([example for example in examples if example.is_complete]):
        _, scores, words = word_scores(reader, batch)
        for row, (example, word) in zip(scores, words, strict=True):
            pairs = [(CLAUSE_TAGS[word.clause_tag], CLAUSE_TAGS[int(row[: len(CLAUSE_TAGS)].argmax())])]
            if example.has_clause():
                pairs.append((WORD_TAGS[word.word_tag], WORD_TAGS[int(row[len(CLAUSE_TAGS) :].argmax())]))
            for wanted, found in pairs:
                total.update([wanted, found])
                right[wanted] += wanted == found
    print(
        ", ".join(f"{tag} {200 * right[tag] / total[tag]:.0f}" for tag in CLAUSE_TAGS + WORD_TAGS if tag and total[tag])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the public corpora, unpacked")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--checkpoint", type=Path, help="also save the weights here, and the first stage as .tagger")
    parser.add_argument("--tagger", type=Path, help="skip the first stage, and start the second from these weights")
    arguments = parser.parse_args()
    random.seed(SEED)
    torch.manual_seed(SEED)

    examples = labels.invented() + labels.public(arguments.data)
    reader = Reader()
    for_training = [example for number, example in enumerate(examples) if number % HELD_OUT_EVERY]
    if arguments.tagger:
        reader.load_state_dict(torch.load(arguments.tagger))
    else:
        learn_tags(reader, for_training, arguments.epochs)
        if arguments.checkpoint:
            torch.save(reader.state_dict(), arguments.checkpoint.with_suffix(".tagger"))

    random.seed(SEED)
    torch.manual_seed(SEED)
    blocks = changes.blocks()
    near_misses = 3 * labels.invented(labels.DATA / "near-misses")
    kept_blocks = [block for number, block in enumerate(blocks) if number % HELD_OUT_EVERY]
    learn_vectors(reader, for_training + near_misses, kept_blocks)
    if arguments.checkpoint:
        torch.save(reader.state_dict(), arguments.checkpoint)
    report(reader, examples[::HELD_OUT_EVERY])
    changes.report(reader, blocks[::HELD_OUT_EVERY])
    export(reader, OUTPUT / "model.onnx.zst")
    compress(network.tokenizer_file(), OUTPUT / "tokenizer.json.zst")


if __name__ == "__main__":
    main()
