"""Times `at/` on `garden/vault` (github.com/flancian/garden), and `skc sync` on generated notes, with no embedder."""

import argparse
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from memory import Memory
from speed import Figure, seconds, show

NOTES, FACTS_A_NOTE, DEVICES = 10_000, 10, 10


def without_embedder(folder: Path, now: str = "") -> Memory:
    memory = Memory(folder, now)
    memory.store.mkdir(parents=True, exist_ok=True)
    (memory.store / "config.toml").write_text("[embedder]\nenabled = false\n")
    return memory


def past(data: Path, scratch: Path) -> list[Figure]:
    vault = Path(shutil.copytree(data / "garden/vault", scratch / "vault"))
    with without_embedder(scratch / "past", "2026-06-01T12:00:00Z").mounted() as memory:
        memory.skc("add", vault)
        memory.skc("wait")
    for note in sorted(vault.rglob("*.md"))[::75]:
        note.write_bytes(note.read_bytes() + b"\n- Harbor now deploys with Nix.\n")
    with without_embedder(scratch / "past", "2026-07-01T12:00:00Z").mounted() as memory:
        memory.skc("wait")
        pages = sorted(os.listdir(memory.root / "wiki"))[100::500]

        def read(day: int, page: str) -> float:
            return 1000 * seconds((memory.root / f"at/2026-06-{day:02}/wiki/{page}").read_bytes)

        first = median(read(day, page) for day, page in enumerate(pages, 2))
        return [
            Figure("The first page under a new date, with 100 notes changed since", first),
            Figure("Another page under that date", median(read(len(pages) + 1, page) for page in pages)),
        ]


def bare(path: Path) -> Path:
    subprocess.run(["git", "init", "--quiet", "--bare", path], check=True)
    return path


def size(folder: Path) -> int:
    """`du` goes on when a file is deleted under it."""
    return int(subprocess.run(["du", "--bytes", "--summarize", folder], capture_output=True).stdout.split()[0])


def one_note(scratch: Path) -> list[Figure]:
    remote, notes = bare(scratch / "large.git"), scratch / "notes"
    notes.mkdir()

    def write(number: int, edition: int) -> None:
        lines = (f"Service{number} uses Tool{number * 7 + fact + edition}." for fact in range(FACTS_A_NOTE))
        (notes / f"{number}.md").write_text("\n\n".join(lines))

    for number in range(NOTES):
        write(number, 0)
    with without_embedder(scratch / "from").mounted() as sender, without_embedder(scratch / "to").mounted() as receiver:
        sender.skc("add", notes)
        sender.skc("share", "notes")
        sender.skc("wait")
        first = [seconds(partial(memory.skc, "sync", remote)) for memory in (sender, receiver)]
        rounds = []
        for number in range(5):
            write(number, 1)
            before = size(remote)
            times = [1000 * seconds(partial(memory.skc, "sync", remote)) for memory in (sender, receiver)]
            rounds.append([*times, (size(remote) - before) / 1000])
        send, receive, kilobytes = map(median, zip(*rounds, strict=True))
        return [
            Figure(f"Sending {receiver.status()['facts']:,} facts for the first time", first[0], "s"),
            Figure("Taking them in", first[1], "s"),
            Figure("Sending one edited note among them", send),
            Figure("Taking that in", receive),
            Figure("What it adds to the remote", kilobytes, "KB"),
        ]


def many_devices(scratch: Path) -> Figure:
    remote = bare(scratch / "team.git")
    with ExitStack() as stack:
        devices = [stack.enter_context(without_embedder(scratch / f"device{n}").mounted()) for n in range(DEVICES)]
        for number, device in enumerate(devices):
            for note in range(100):
                text = f"Service{note} listens on {7000 + number % 3}. Service{note} uses Tool{number}."
                (device.root / f"inbox/{note}.md").write_text(text)
            device.skc("share", "inbox")
        took = seconds(lambda: [device.skc("sync", remote) for device in devices * 2])
        states = {device.skc("sql", "SELECT id, status, conflict FROM facts ORDER BY id") for device in devices}
        if len(states) != 1:
            raise RuntimeError("the devices differ")
        return Figure(f"{DEVICES} devices with 100 notes each, two syncs each, to the same facts", took, "s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        show([*past(parser.parse_args().data, scratch), *one_note(scratch), many_devices(scratch)])


if __name__ == "__main__":
    main()
