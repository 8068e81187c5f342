"""Compares `deep.json` with `results.json` through the mount, on the sets that datasets.py describes."""

import argparse
import json
import time
from pathlib import Path
from statistics import median, quantiles

import datasets
from memory import Memory
from retrieval import id_of, percent, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, default=Path("target/retrieval"), help="keeps the stores between runs")
    parser.add_argument("--sets", nargs="+", choices=datasets.SETS, default=["locomo", "longmemeval", "cranfield"])
    options = parser.parse_args()
    rows = []
    for name in options.sets:
        recalls: dict[str, list[float]] = {"results.json": [], "deep.json": []}
        times = []
        for corpus in datasets.SETS[name](options.data):
            memory = Memory(options.work.resolve() / name / corpus.name, corpus.now)
            corpus.write(memory.folder / "files")
            with memory.mounted():
                memory.skc("models", "add", "rerank")
                memory.skc("add", memory.folder / "files")
                memory.wait()
                Path(memory.result_file("load the model", "deep.json")).read_bytes()
                for question in corpus.questions:
                    for file, recall in recalls.items():
                        start = time.perf_counter()
                        hits = json.loads(Path(memory.result_file(question.text, file)).read_bytes())["hits"]
                        times += [1000 * (time.perf_counter() - start)] if file == "deep.json" else []
                        recall.append(len(question.evidence & set(map(id_of, hits[:5]))) / len(question.evidence))
        rows.append(
            [name, *map(percent, recalls.values()), f"{median(times):.0f}", f"{quantiles(times, n=20)[-1]:.0f}"]
        )
    table(["Set", "Recall@5", "With the reranker", "Median ms", "95th percentile"], rows)


if __name__ == "__main__":
    main()
