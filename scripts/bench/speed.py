"""Times skc through its mount, beside its peers in the same run.

The data folder holds `garden/vault` (github.com/flancian/garden). With --large it also needs `rfcs`
(github.com/rust-lang/rfcs), `tldr` (github.com/tldr-pages/tldr) and the `longmemeval` that datasets.py describes.
"""

import argparse
import http.client
import json
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median
from typing import IO, TypeVar

import datasets
import peers
from memory import BINARY, Memory
from retrieval import table

T = TypeVar("T")


@dataclass
class Figure:
    work: str
    skc: float
    unit: str = "ms"
    peer: str = ""
    peer_figure: float = 0

    def cells(self) -> list[str]:
        versus = [f"{self.peer}: {self.peer_figure:.3g} {self.unit}", f"{self.peer_figure / self.skc:.2g}"]
        return [self.work, f"{rounded(self.skc)} {self.unit}", *(versus if self.peer else ["", ""])]


def rounded(figure: float) -> str:
    return f"{figure:.3g}" if figure < 999 else f"{figure:,.0f}"


def show(figures: list[Figure]) -> None:
    width = 4 if any(figure.peer for figure in figures) else 2
    table(["Work", "skc", "Peer", "Peer ÷ skc"][:width], [figure.cells()[:width] for figure in figures])


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_ms(work: Callable[[T], object], inputs: Iterable[T], runs: int) -> float:
    return 1000 * median(seconds(partial(work, one)) for one in islice(inputs, runs))


def run(*command: str | Path) -> None:
    if subprocess.run(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL).returncode > 1:
        raise RuntimeError(f"{command} failed")


def new_queries(folder: Path) -> Iterator[str]:
    """Runs of three to eight words from the corpus, none of them twice."""
    chance = random.Random(1)
    words = re.findall(
        r"[A-Za-z]{2,}", " ".join(path.read_text(errors="replace") for path in sorted(folder.rglob("*.md")))
    )
    seen = set()
    while True:
        at = chance.randrange(len(words))
        if (query := " ".join(words[at : at + chance.randint(3, 8)])) not in seen:
            seen.add(query)
            yield query


def ask(memory: Memory, query: str) -> bytes:
    with open(memory.result_file(query), "rb", buffering=0) as page:
        return page.read()


def http_ms(memory: Memory, queries: Iterator[str]) -> float:
    headers = {"Authorization": f"Bearer {memory.skc('token', 'create', f'bench{os.getpid()}').strip()}"}
    with started(memory, "serve", "--listen", "127.0.0.1:0") as (_, output):
        connection = http.client.HTTPConnection(output.readline().decode().split("//")[1].strip())

        def call(query: str) -> None:
            connection.request("GET", f"/v1/search?format=md&q={urllib.parse.quote(query)}", headers=headers)
            connection.getresponse().read()

        return median_ms(call, queries, 500)


def mcp_ms(memory: Memory, queries: Iterator[str]) -> float:
    with started(memory, "mcp") as (requests, replies):

        def call(method: str, **parameters: object) -> None:
            requests.write(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}).encode() + b"\n"
            )
            requests.flush()
            if b'"result"' not in replies.readline():
                raise RuntimeError(f"{method} failed")

        call("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        requests.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
        return median_ms(lambda query: call("tools/call", name="search", arguments={"query": query}), queries, 500)


@contextmanager
def started(memory: Memory, *arguments: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    with subprocess.Popen(
        [BINARY, "--store", memory.store, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdin and child.stdout
        try:
            yield child.stdin, child.stdout
        finally:
            child.kill()


def found_ms(memory: Memory, folder: Path) -> float:
    """From opening a new note until a query shows it."""

    def write_and_find(number: int) -> None:
        word = f"{folder.name}marker{number}"
        (folder / f"timing {number}.md").write_text(f"The heating engineer came on Monday about {word}.\n")
        while f"about {word}".encode() not in ask(memory, word):
            time.sleep(0.001)

    return median_ms(write_and_find, count(), 100)


def page_follows_ms(memory: Memory) -> float:
    """From saving an edit until a page that the kernel has cached shows it, with no query to hurry it."""

    def edit_and_read(port: int) -> None:
        (memory.root / "inbox/relay.md").write_text(f"Relay uses Rust. I work on Relay. Relay listens on {port}.\n")
        page = memory.root / "wiki/Relay.md"
        while not page.exists() or str(port) not in page.read_text():
            time.sleep(0.002)

    return median_ms(edit_and_read, count(70000), 20)


def process_figure(memory: Memory, name: str) -> float:
    status = Path(f"/proc/{memory.status()['pid']}/status").read_text()
    return float(re.findall(rf"{name}:\s*(\d+)", status)[0]) / 1024


def idle_percent(memory: Memory) -> float:
    threads = Path(f"/proc/{memory.status()['pid']}/task")
    time.sleep(4)

    def used() -> dict[Path, int]:
        return {file: int(file.read_text().split()[0]) for file in threads.glob("*/schedstat")}

    before = used()
    time.sleep(5)
    return sum(now - before.get(thread, 0) for thread, now in used().items()) / 5e9 * 100


def while_embedding_ms(memory: Memory, queries: Iterator[str]) -> float:
    def after_a_pause(query: str) -> float:
        time.sleep(0.01)
        return seconds(lambda: ask(memory, query))

    return 1000 * median(map(after_a_pause, islice(queries, 100)))


def garden(data: Path, scratch: Path, qmd: str | None) -> list[Figure]:
    """With no `qmd`, the only peer is ripgrep."""
    vault = Path(shutil.copytree(data / "garden/vault", scratch / "vault"))
    queries = new_queries(vault)

    def from_nothing(attempt: int) -> tuple[float, float]:
        start = time.perf_counter()
        with Memory(scratch / f"keywords{attempt}").mounted() as memory:
            memory.skc("add", vault)
            searchable = time.perf_counter() - start
            while memory.status()["pending"]:
                time.sleep(0.05)
            run("rg", "boiler", *(memory.root / name for name in ("wiki", "facts", "conflicts", "episodes")))
            return searchable, time.perf_counter() - start

    to_keywords, to_pages = map(median, zip(*map(from_nothing, range(3)), strict=True))
    keywords = Figure("Nothing to keyword-searchable", to_keywords, "s")
    pages = Figure("Nothing to every page built, before prose is read", to_pages, "s")
    start = time.perf_counter()
    with Memory(scratch / "garden").mounted() as memory:
        memory.skc("add", vault)
        busy = Figure("A new query while embedding", while_embedding_ms(memory, queries))
        memory.wait()
        embedded = Figure("Nothing to all prose read and embedded", time.perf_counter() - start, "s")
        peak = Figure("Peak memory, indexing and embedding", process_figure(memory, "VmHWM"), "MiB")
        time.sleep(3)
        query = Figure("A new query, through the mount", median_ms(lambda text: ask(memory, text), queries, 1000))
        apis = [
            Figure("A new query, through MCP", mcp_ms(memory, queries)),
            Figure("A new query, through HTTP", http_ms(memory, queries)),
        ]
        ripgrep = median_ms(lambda text: run("rg", "-i", max(text.split(), key=len), vault), queries, 50)
        cat = median_ms(lambda text: run("cat", memory.result_file(text)), queries, 200)
        search = median_ms(lambda text: run(BINARY, "--store", memory.store, "search", text), queries, 200)
        cold = seconds(lambda: run("rg", "boiler", memory.root / "sources"))
        pairs = [
            [seconds(partial(run, "rg", "boiler", at)) for at in (memory.root / "sources", vault)] for _ in range(30)
        ]
        mounted, native = (1000 * median(times) for times in zip(*pairs, strict=True))
        write = Figure("A write to `inbox/`, until found", found_ms(memory, memory.root / "inbox"))
        save = Figure("A save in a followed folder, until found", found_ms(memory, vault))
        edit = Figure("An edit, until its page follows", page_follows_ms(memory))

    if qmd:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            peer = pool.apply(peers.fastembed_and_chroma, (vault, list(islice(queries, 1000)), scratch / "chroma"))
        indexing = median_ms(lambda n: peers.qmd(qmd, scratch / f"qmd{n}", "collection", "add", vault), count(), 3)
        keywords.peer, keywords.peer_figure = "qmd", indexing / 1000
        pages.peer, pages.peer_figure = "qmd, keywords only", indexing / 1000
        embedded.peer, embedded.peer_figure = "fastembed", peer.embed_seconds
        peak.peer, peak.peer_figure = "fastembed", peer.peak_mib
        query.peer, query.peer_figure = "fastembed + Chroma", peer.query_seconds * 1000
        write.peer, write.peer_figure = "fastembed + Chroma", peer.write_seconds * 1000
    shell = [
        Figure("A new query, with `cat`", cat, "ms", "ripgrep", ripgrep),
        Figure("A new query, with `skc search`", search, "ms", "ripgrep", ripgrep),
        Figure("Warm `rg` over `sources/`", mounted, "ms", "the files on disk", native),
        Figure("The first `rg` over `sources/`", cold * 1000),
    ]
    return [keywords, pages, embedded, query, *apis, busy, *shell, write, save, edit, peak]


def large_corpus(data: Path, scratch: Path) -> list[Path]:
    for corpus in datasets.longmemeval(data):
        corpus.write(scratch / "chats" / corpus.name)
    return [data / "garden/vault", data / "rfcs", data / "tldr", scratch / "chats"]


def large(data: Path, scratch: Path, cache: Path | None) -> list[Figure]:
    folders, queries = large_corpus(data, scratch), new_queries(data / "rfcs")
    if cache:
        shutil.copytree(cache, scratch / "large/store/derived/cache")
    start = time.perf_counter()
    with Memory(scratch / "large").mounted() as memory:
        for folder in folders:
            memory.skc("add", folder)
        status = memory.status()
        size = f"{status['documents']:,} documents, {status['passages']:,} passages"
        figures = [Figure(f"Nothing to keyword-searchable ({size})", time.perf_counter() - start, "s")]
        busy = Figure("A new query while embedding", while_embedding_ms(memory, queries))
        memory.wait()
        figures += [] if cache else [Figure("Nothing to all prose read and embedded", time.perf_counter() - start, "s")]
        figures.append(Figure("Processor use while idle", idle_percent(memory), "%"))
        figures += [Figure("A new query", median_ms(lambda text: ask(memory, text), queries, 500)), busy]
        figures.append(Figure("A write to `inbox/`, until found", found_ms(memory, memory.root / "inbox")))
        figures.append(Figure("An edit, until its page follows", page_follows_ms(memory)))
        brief = median_ms(lambda _: run(BINARY, "--store", memory.store, "brief"), count(), 100)
        figures.append(Figure("`skc brief`", brief))
        figures.append(Figure("Peak memory", process_figure(memory, "VmHWM"), "MiB"))
        figures.append(Figure("Memory at the end, without mapped files", process_figure(memory, "RssAnon"), "MiB"))

    def restart(query: str) -> float:
        start = time.perf_counter()
        with memory.mounted():
            ask(memory, query)
            return time.perf_counter() - start

    return [*figures, Figure("A restart, to the first answer", 1000 * median(map(restart, islice(queries, 5))))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-peers", action="store_true", help="compare with ripgrep only")
    parser.add_argument("--large", action="store_true", help="measure growth, on all the corpora in one store")
    parser.add_argument("--cache", type=Path, help="with --large, start from this derived/cache, to skip embedding")
    parser.add_argument("--json", type=Path, help="also write the figures here, for plot.py")
    options = parser.parse_args()
    data = options.data.resolve()
    qmd = None if options.no_peers or options.large else os.environ.get("QMD", "qmd")
    with tempfile.TemporaryDirectory() as scratch:
        figures = large(data, Path(scratch), options.cache) if options.large else garden(data, Path(scratch), qmd)
    show(figures)
    if options.json:
        options.json.write_text(json.dumps([asdict(figure) for figure in figures]))


if __name__ == "__main__":
    main()
