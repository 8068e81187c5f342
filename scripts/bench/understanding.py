"""Measures how much skc understands of what it reads. Each subcommand prints one line of JSON, with scores in percent.

`SUBCOMMAND --help` says what it measures and which data it needs. The variable SKC names another binary.
"""

import argparse
import json
import os
from pathlib import Path
from types import ModuleType

import beam
import lives
import observations
import replay
import sample
import sentences
from scoring import Tally


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, module: ModuleType) -> argparse.ArgumentParser:
        added = commands.add_parser(name, description=module.__doc__, formatter_class=argparse.RawTextHelpFormatter)
        added.add_argument("-v", "--verbose", action="store_true", help="list the misses on standard error")
        added.add_argument("--no-embedder", dest="embedder", action="store_false", help="save the time of embedding")
        return added

    command("lives", lives).add_argument("lives", type=Path, nargs="+")
    replaying = command("replay", replay)
    replaying.add_argument("replies", type=Path)
    replaying.add_argument("lives", type=Path, nargs="+")
    command("sentences", sentences).add_argument("labels", type=Path)
    command("locomo", observations).add_argument("data", type=Path)
    command("beam", beam).add_argument("data", type=Path)
    sampling = command("sample", sample)
    sampling.add_argument("folder", type=Path)
    sampling.add_argument("--size", type=int, default=50, help="how many of each kind to draw (default: 50)")
    sampling.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    os.environ["TZ"] = "UTC"
    tally = Tally(options.verbose)
    if options.command == "lives":
        result = lives.score(options.lives, options.embedder, tally)
    elif options.command == "replay":
        with replay.endpoint(options.replies) as llm_config:
            result = lives.score(options.lives, options.embedder, tally, llm_config)
    elif options.command == "sentences":
        result = sentences.score(options.labels, options.embedder, tally)
    elif options.command == "locomo":
        result = observations.score(options.data, options.embedder, tally)
    elif options.command == "beam":
        result = beam.score(options.data, options.embedder, tally)
    else:
        result = sample.draw(options.folder, options.embedder, options.size, options.seed)
    if options.command != "sample" and not tally.cases:
        raise SystemExit(f"There is nothing to score. `{options.command} --help` says which data it needs.")
    print(json.dumps(result))


if __name__ == "__main__":
    main()
