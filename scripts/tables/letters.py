"""Prints `src/privacy/letters.txt`: how surprising each letter is after each other one, in the words of a corpus.

Give it a folder of text in many languages, such as the tldr pages. Each distinct word counts once.
"""

import argparse
import math
import re
import string
from collections import Counter
from pathlib import Path

START = "^"
MOST_BITS = 13


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    words: set[str] = set()
    for file in parser.parse_args().corpus.rglob("*.md"):
        words.update(word.lower() for word in re.findall(r"\b[A-Za-z][a-z]{2,15}\b", file.read_text()))
    pairs = Counter(pair for word in words for pair in zip(START + word, word, strict=False))

    print("# The cost of a letter in a word, in tenths of a bit. The columns are a to z.")
    print("# The first row is for the start of a word, and the others are for the letter after a to z.")
    print("# Made by scripts/tables/letters.py from the words of the tldr pages.")
    for before in START + string.ascii_lowercase:
        counts = [pairs[before, letter] + 1 for letter in string.ascii_lowercase]
        bits = (min(math.log2(sum(counts) / count), MOST_BITS) for count in counts)
        print(" ".join(f"{round(10 * cost):3}" for cost in bits))


if __name__ == "__main__":
    main()
