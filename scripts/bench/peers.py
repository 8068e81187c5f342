"""The other tools, each at its best, with telemetry off."""

import os
import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

MODEL = "Xenova/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class VectorPeer:
    embed_seconds: float
    query_seconds: float
    write_seconds: float
    peak_mib: float


def fastembed_and_chroma(vault: Path, queries: list[str], scratch: Path) -> VectorPeer:
    """Run this in a process of its own. The model is loaded before the clock starts, and stays loaded."""
    os.environ |= {"ORT_DISABLE_TELEMETRY": "1", "ANONYMIZED_TELEMETRY": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model.onnx")
    model = TextEmbedding(MODEL)
    # The model's tokenizer.json pads every text to 128 tokens and cuts it there.
    model.model.tokenizer.enable_padding()
    model.model.tokenizer.enable_truncation(256)

    start = time.perf_counter()
    notes = [path.read_text(errors="replace") for path in vault.rglob("*.md")]
    chunks = sorted((note[at : at + 1000] for note in notes for at in range(0, len(note), 1000)), key=len)
    vectors = list(model.embed(chunks, batch_size=16))
    embed_seconds = time.perf_counter() - start
    peak_mib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    import chromadb

    client = chromadb.PersistentClient(str(scratch), chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("notes", embedding_function=None)
    for at in range(0, len(chunks), 5000):
        batch = chunks[at : at + 5000]
        collection.add([str(at + n) for n in range(len(batch))], vectors[at : at + 5000], documents=batch)

    def ask(query: str, write_first: bool = False) -> float:
        start = time.perf_counter()
        if write_first:
            collection.add([f"new {start}"], list(model.embed([query])), documents=[query])
        collection.query(list(model.embed([query])), n_results=10)
        return time.perf_counter() - start

    query_seconds = median(map(ask, queries))
    return VectorPeer(embed_seconds, query_seconds, median(ask(query, True) for query in queries[:30]), peak_mib)


def qmd(program: str, home: Path, *arguments: str | Path) -> None:
    folders = {"XDG_CACHE_HOME": str(home / "cache"), "XDG_CONFIG_HOME": str(home / "config"), "DO_NOT_TRACK": "1"}
    subprocess.run([program, *arguments], env=os.environ | folders, capture_output=True, check=True)
