"""Times the reading of agents' logs, and `skc hook`. The embedder is off, since vectors come later and behind.

The data folder holds `transcripts/claude-code/projects`, a folder of real Claude Code logs, which are repeated with new
ids to make the large files.
"""

import argparse
import json
import subprocess
import tempfile
import time
from itertools import count, cycle
from pathlib import Path
from statistics import quantiles

from memory import BINARY, Memory
from speed import Figure, ask, median_ms, process_figure, seconds, show

SIZE = 500_000_000


def write_log(data: Path, path: Path) -> None:
    logs = [log.read_bytes() for log in sorted((data / "transcripts/claude-code/projects").rglob("*.jsonl"))]
    with path.open("wb") as file:
        for number, log in enumerate(cycle(logs)):
            file.write(log.replace(b'"timestamp":"2', b'"copy":%d,"timestamp":"2' % number).rstrip(b"\n") + b"\n")
            if file.tell() >= SIZE:
                return


def write_export(data: Path, path: Path) -> None:
    conversation = json.loads((data / "transcripts/exports/gpt_example.json").read_text())[0]
    with path.open("w") as file:
        for number in count():
            file.write("," if number else "[")
            file.write(json.dumps(conversation | {"conversation_id": str(number), "title": f"Chat {number}"}))
            if file.tell() >= SIZE:
                break
        file.write("]")


def hook_ms(memory: Memory) -> float:
    """At the 95th percentile, with the start of the process."""
    command = {"command": "cargo test --locked && git commit -am 'Fix the queue'"}
    event = {
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "cwd": ".",
        "tool_name": "Bash",
        "tool_input": command,
    }
    line = json.dumps(event).encode()

    def once() -> float:
        time.sleep(0.02)
        return seconds(lambda: subprocess.run([BINARY, "--store", memory.store, "hook"], input=line, check=True))

    return 1000 * quantiles([once() for _ in range(200)], n=20)[-1]


def appended_ms(memory: Memory, log: Path) -> float:
    def append_and_find(number: int) -> None:
        turn = {"type": "user", "sessionId": "s", "message": {"content": f"Ask about marker{number} today."}}
        with log.open("a") as file:
            file.write(json.dumps(turn) + "\n")
        while f"about marker{number} ".encode() not in ask(memory, f"marker{number}"):
            time.sleep(0.001)

    return median_ms(append_and_find, count(), 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, figures = parser.parse_args().data, []
    for name, write in (("log.jsonl", write_log), ("conversations.json", write_export)):
        with tempfile.TemporaryDirectory() as scratch:
            memory, file = Memory(Path(scratch)), Path(scratch) / name
            write(data, file)
            memory.store.mkdir()
            (memory.store / "config.toml").write_text("[embedder]\nenabled = false\n")
            with memory.mounted():
                start = time.perf_counter()
                memory.skc("add", file)
                figures.append(Figure(f"Reading a 500 MB `{name}`", SIZE / 1e6 / (time.perf_counter() - start), "MB/s"))
                memory.skc("wait")
                figures.append(Figure("Its peak memory", process_figure(memory, "VmHWM"), "MiB"))
                if write is write_log:
                    figures.append(Figure("A turn appended to it, until found", appended_ms(memory, file)))
                    figures.append(Figure("`skc hook`, with the daemon up", hook_ms(memory)))
            figures += [Figure("`skc hook`, with no daemon", hook_ms(memory))] if write is write_log else []
    show(figures)


if __name__ == "__main__":
    main()
