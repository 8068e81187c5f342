"""Reads labelled sentences, and cuts them into the words that the reader tags.

ort-models/reader/README.md says what the labels mean.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import corpus

DATA = Path(__file__).resolve().parents[2] / "ort-models/reader/data"

# The order is that of the model's outputs, which src/inference/reader.rs relies on. Each layer starts with "no tag".
CLAUSE_TAGS = ["", "S", "O", "T", "X", "fact", "change", "event", "rule", "decision", "lesson", "task", "done"]
WORD_TAGS = ["", "P", "G", "L", "A", "W", "E", "M", "N"]
FIRST_KIND = CLAUSE_TAGS.index("fact")

# A word is a run of letters and digits, or any other character by itself.
WORD = re.compile(r"[^\W_]+|\S")
MARK = re.compile(rf"\{{({'|'.join(CLAUSE_TAGS[1:])}) |<({'|'.join(WORD_TAGS[1:])}) |[}}>]")


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    tag: str


@dataclass(frozen=True)
class Word:
    text: str
    clause_tag: int = 0
    word_tag: int = 0


@dataclass
class Example:
    words: list[Word]
    # False where only subjects, kinds and objects were labelled, so that a bare word may still be a name or a time.
    is_complete: bool

    def has_clause(self) -> bool:
        return any(word.clause_tag >= FIRST_KIND for word in self.words)


def parse(line: str) -> tuple[str, list[Span]]:
    """Takes the marks out of a line such as `{S <P Ana>} {fact owns} {O a boat}`."""
    text, spans, position = "", [], 0
    unclosed: list[tuple[int, str]] = []
    for mark in MARK.finditer(line):
        text += line[position : mark.start()]
        position = mark.end()
        if tag := mark[1] or mark[2]:
            unclosed.append((len(text), tag))
        elif unclosed and (unclosed[-1][1] in CLAUSE_TAGS) == (mark[0] == "}"):
            start, tag = unclosed.pop()
            spans.append(Span(start, len(text), tag))
        elif mark[0] == ">":
            text += ">"
        else:
            raise ValueError(f"a brace is closed out of turn: {line}")
    if unclosed:
        raise ValueError(f"a mark is not closed: {line}")
    return text + line[position:], spans


def example(text: str, spans: list[Span], is_complete: bool) -> Example:
    def tag_at(offset: int, tags: list[str]) -> int:
        return next((tags.index(s.tag) for s in spans if s.start <= offset < s.end and s.tag in tags), 0)

    found = WORD.finditer(text)
    words = [Word(word[0], tag_at(word.start(), CLAUSE_TAGS), tag_at(word.start(), WORD_TAGS)) for word in found]
    return Example(words, is_complete)


def invented(folder: Path = DATA) -> list[Example]:
    examples = []
    for file in sorted(folder.glob("*.txt")):
        for line in file.read_text().splitlines():
            examples.append(example(*parse(line), is_complete=file.stem != "clauses-only"))
    return examples


def public(data: Path) -> list[Example]:
    """Each row of a corpus's file is the hash of a sentence, and then its spans as `tag:start:end`."""
    examples = []
    for file in sorted(DATA.glob("*.tsv")):
        sentences = corpus.by_key(data, file.stem)
        for row in file.read_text().splitlines():
            key, *cells = row.split("\t")
            spans = [Span(int(start), int(end), tag) for tag, start, end in (cell.split(":") for cell in cells)]
            examples.append(example(sentences[key], spans, is_complete=True))
    return examples
