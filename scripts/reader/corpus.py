"""Cuts the public data that the reader may learn from into sentences.

Labels of public text are kept as a hash and offsets, so changing how text is cut here loses them.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

SHORTEST, LONGEST = 12, 300
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)")
FENCE = re.compile(r"^\s*```.*?^\s*```", re.M | re.S)
BULLET = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?")
LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")


def key_of(sentence: str) -> str:
    return hashlib.sha256(sentence.encode()).hexdigest()[:12]


def sentences(markdown: str, is_wrapped: bool = False) -> Iterator[str]:
    """Gives sentences as the reader gets them: without markup, and with no code, headings or tables."""
    text = FENCE.sub("", markdown)
    if is_wrapped:
        text = re.sub(r"(?<=\S)\n *(?=[A-Za-z`(\[])", " ", text)
    for line in text.splitlines():
        if line.lstrip().startswith(("#", "|", ">")) or "::" in line:
            continue
        line = re.sub(r"\[\[|\]\]|\*\*|`", "", LINK.sub(r"\1", BULLET.sub("", line)))
        for sentence in SENTENCE_END.split(" ".join(line.split())):
            if SHORTEST <= len(sentence) <= LONGEST and " " in sentence and not re.search(r"[{}<>]", sentence):
                yield sentence


def prompts(folder: Path) -> Iterator[str]:
    """What people typed to a coding agent, in prompts and in refusals."""
    for log in sorted(folder.glob("*.jsonl")):
        for line in log.read_text().splitlines():
            record = json.loads(line)
            if record.get("type") != "user" or record.get("isMeta") or record.get("isCompactSummary"):
                continue
            content = record["message"]["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                typed = block.get("text") or str(block.get("content")).partition("the user said:\n")[2]
                if not typed.startswith("<"):
                    yield from sentences(typed)


def chats(folder: Path) -> Iterator[str]:
    """The user's turns of LongMemEval."""
    for question in sorted(folder.glob("*.json")):
        for session in json.loads(question.read_text())["haystack_sessions"]:
            for turn in session:
                if turn["role"] == "user" and len(turn["content"]) < 1000:
                    yield from sentences(turn["content"])


def notes(folder: Path) -> Iterator[str]:
    for note in sorted(folder.rglob("*.md")):
        yield from sentences(note.read_text(errors="replace"), is_wrapped=True)


CORPORA: dict[str, Callable[[Path], Iterator[str]]] = {
    "agent-logs": prompts,
    "longmemeval": chats,
    "rfcs": notes,
    "adr": notes,
    "logseq-docs": notes,
}


def by_key(data: Path, name: str) -> dict[str, str]:
    """The distinct sentences of one corpus, by their hashes."""
    return {key_of(sentence): sentence for sentence in CORPORA[name](data / name)}
