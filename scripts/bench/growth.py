"""Times skc through its mount on many copies of the large corpus, each a little different.

The data folder is that of `speed.py --large`. FOLDER keeps the copies and the store, so a second run imports only
what is missing. Vectors come from a random table of words, which is quick and gives them their real size.
"""

import argparse
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper

import datasets
import peers
import speed
from memory import BINARY, Memory
from speed import Figure, ask, median_ms, process_figure, run, seconds

VOCABULARY, WIDTH = 30_522, 384
# Memory is measured once the daemon has had this long to save what it holds.
SETTLE_SECONDS = 15
BULK_NOTES = 2000


def write_embedder(folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "tokenizer.json").write_bytes(Path(hf_hub_download(peers.MODEL, "tokenizer.json")).read_bytes())
    table = np.random.default_rng(1).integers(-100, 100, (VOCABULARY, WIDTH), dtype=np.int8)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
            helper.make_node("Cast", ["rows"], ["states"], to=TensorProto.FLOAT),
        ],
        "random words",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", WIDTH])],
        [numpy_helper.from_array(table, "table")],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )


def write_copy(originals: list[Path], folder: Path, number: int) -> int:
    """Gives the size of the text."""
    size = 0
    for original in originals:
        for file in (file for file in original.rglob("*") if file.suffix in (".md", ".jsonl")):
            remark = f"Copy {number}"
            turn = datasets.turn_line("copy", "assistant", remark, datetime(2023, 6, 1))
            target = folder / f"{original.name}{number}" / file.relative_to(original)
            target.parent.mkdir(parents=True, exist_ok=True)
            size += target.write_bytes(
                file.read_bytes() + (turn if file.suffix == ".jsonl" else f"\n{remark}\n").encode()
            )
    return size


def megabytes(folder: Path) -> float:
    return int(subprocess.run(["du", "-sk", folder], capture_output=True, check=True).stdout.split()[0]) * 1024 / 1e6


def import_copies(memory: Memory, data: Path, copies: int) -> list[Figure]:
    figures = []
    originals = speed.large_corpus(data, memory.folder)
    for number in range(copies):
        folder = memory.folder / f"copy{number}"
        if folder.exists():
            continue
        size = write_copy(originals, folder, number)
        start = time.perf_counter()
        for source in sorted(folder.iterdir()):
            memory.skc("add", source)
        memory.wait()
        figures.append(
            Figure(f"Copy {number + 1}, of {size / 1e6:.0f} MB, to compiled", time.perf_counter() - start, "s")
        )
        print(figures[-1].cells()[:2], flush=True)
    return figures


def in_use(memory: Memory, data: Path) -> list[Figure]:
    queries = speed.new_queries(data / "rfcs")

    def command_ms(*arguments: str) -> float:
        return median_ms(
            lambda text: run(BINARY, "--store", memory.store, *(word or text for word in arguments)), queries, 30
        )

    work: dict[str, Callable[[], float]] = {
        "A new query, through the mount": lambda: median_ms(lambda text: ask(memory, text), queries, 300),
        "A new query, through MCP": lambda: speed.mcp_ms(memory, queries),
        "A new query, through HTTP": lambda: speed.http_ms(memory, queries),
        "A new query with `in:`": lambda: median_ms(lambda text: ask(memory, f"{text} in:rfcs0"), queries, 20),
        "`skc search`": lambda: command_ms("search", ""),
        "`skc brief`": lambda: command_ms("brief"),
        "`status.md`": lambda: median_ms(lambda _: (memory.root / "status.md").read_bytes(), count(), 10),
        "A write to `inbox/`, until found": lambda: speed.found_ms(memory, memory.root / "inbox"),
        "An edit, until its page follows": lambda: speed.page_follows_ms(memory),
    }
    return [Figure(name, measure()) for name, measure in work.items()]


def after_an_edit_ms(memory: Memory, *command: str | Path) -> float:
    def once(number: int) -> float:
        (memory.root / "inbox/rota.md").write_text(f"Rota listens on {8000 + number}. Always restart Rota first.\n")
        memory.skc("wait")
        return seconds(lambda: run(*command))

    return 1000 * median(map(once, range(3)))


def beside_others(memory: Memory, name: str, work: Callable[[], object]) -> list[Figure]:
    """Times `work`, and the queries and writes of another agent meanwhile."""
    queries: list[float] = []
    writes: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(seconds, work)
        while not (running.done() and writes):
            word = f"meanwhile{time.time_ns()}"
            queries.append(seconds(partial(ask, memory, f"borrow checker {word}")))
            start = time.perf_counter()
            (memory.root / "inbox/meanwhile.md").write_text(f"The note is about {word}.\n")
            while f"about {word}".encode() not in ask(memory, word):
                time.sleep(0.01)
            writes.append(time.perf_counter() - start)
            time.sleep(0.2)
    return [
        Figure(name, running.result(), "s"),
        Figure("… the slowest query meanwhile", 1000 * max(queries)),
        Figure("… a write meanwhile, until found", 1000 * median(writes)),
        Figure("… the slowest such write", 1000 * max(writes)),
    ]


def large_actions(memory: Memory, data: Path) -> list[Figure]:
    name = f"Quill{time.time_ns()}"
    (memory.root / f"inbox/{name}.md").write_text(f"---\ntype: person\n---\n# {name}\n\n{name} lives in Oslo.\n")
    (memory.root / "inbox/locker.md").write_text(f"The locker is behind the {name}door sign.\n")

    def copy_notes() -> None:
        folder = memory.root / "inbox" / f"copy {time.time_ns()}"
        folder.mkdir()
        for number, note in enumerate(islice(sorted((data / "garden/vault").rglob("*.md")), BULK_NOTES)):
            shutil.copyfile(note, folder / f"{number} {note.name[:100]}.md")
        memory.skc("wait")

    return [
        Figure("`ls -l` at the root, after an edit", after_an_edit_ms(memory, "ls", "-l", memory.root)),
        Figure("`ls wiki/`, after an edit", after_an_edit_ms(memory, "ls", memory.root / "wiki")),
        Figure("`MEMORY.md`, after a new rule", after_an_edit_ms(memory, "cat", memory.root / "MEMORY.md")),
        *beside_others(memory, f"{BULK_NOTES:,} notes copied into `inbox/`, until compiled", copy_notes),
        *beside_others(memory, "Forgetting a name", lambda: memory.skc("forget", name)),
        *beside_others(
            memory, "A purge", lambda: memory.skc("forget", "--purge", "--yes", "--text", f"behind the {name}door")
        ),
    ]


def restart_ms(memory: Memory, query: str) -> float:
    def answer_and_brief() -> None:
        memory.skc("mount", memory.root)
        ask(memory, query)
        (memory.root / "MEMORY.md").read_bytes()

    try:
        return 1000 * seconds(answer_and_brief)
    finally:
        memory.skc("stop")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    data, memory = options.data.resolve(), Memory(options.folder.resolve())
    if not memory.store.exists():
        write_embedder(memory.folder / "embedder")
        memory.store.mkdir(mode=0o700)
        (memory.store / "config.toml").write_text(f'[embedder]\npath = "{memory.folder}/embedder"\n')

    with memory.mounted():
        figures = import_copies(memory, data, options.copies)
        memory.wait()
        figures.append(Figure("Peak memory, with mapped files", process_figure(memory, "VmHWM"), "MiB"))
        time.sleep(SETTLE_SECONDS)
        figures.append(Figure("Memory that the kernel can't drop", process_figure(memory, "RssAnon"), "MiB"))
        figures += in_use(memory, data)
        figures.append(Figure("Processor use while idle", speed.idle_percent(memory), "%"))
        figures.append(Figure("That memory, after all of this", process_figure(memory, "RssAnon"), "MiB"))
        figures += large_actions(memory, data)
        time.sleep(SETTLE_SECONDS)
        figures.append(Figure("That memory, after those too", process_figure(memory, "RssAnon"), "MiB"))
        print("{documents:,} documents, {passages:,} passages, {facts:,} facts".format(**memory.status()))
    os.sync()
    restarts = [restart_ms(memory, query) for query in islice(speed.new_queries(data / "rfcs"), 3)]
    figures.append(Figure("A restart, to a first answer and a brief", median(restarts)))
    for part in ("ledger.db", "derived/compiled/keywords", "derived/compiled/passages", "derived/knowledge", ""):
        figures.append(
            Figure(f"`{part}` on disk" if part else "The store on disk", megabytes(memory.store / part), "MB")
        )
    speed.show(figures)


if __name__ == "__main__":
    main()
