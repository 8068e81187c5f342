"""A store of skc, used through a real mount."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BINARY = Path(os.environ.get("SKC", Path(__file__).resolve().parents[2] / "target/release/skc"))


@dataclass(frozen=True)
class Memory:
    folder: Path
    now: str = ""

    @property
    def root(self) -> Path:
        return self.folder / "mount"

    @property
    def store(self) -> Path:
        return self.folder / "store"

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        """Raises on an error. The exit code 1 only says that nothing matched."""
        command = [BINARY, "--store", self.store, *arguments]
        done = subprocess.run(command, env=os.environ | {"SKC_NOW": self.now}, capture_output=True, text=True)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return done

    def skc(self, *arguments: str | Path) -> str:
        return self.run(*arguments).stdout

    def sql(self, query: str) -> list[dict[str, Any]]:
        return list(json.loads(self.skc("sql", "--json", query)))

    @contextmanager
    def mounted(self) -> Iterator["Memory"]:
        self.skc("mount", self.root)
        try:
            yield self
        finally:
            self.skc("stop")

    def wait(self) -> None:
        self.skc("wait")
        if self.status()["embedder"] is None:
            raise RuntimeError("the embedder is off: run `skc setup`")

    def result_file(self, query: str, name: str = "results.md") -> str:
        return f"{self.root}/query/{query.replace('%', '%25').replace('/', '%2F')}/{name}"

    def results(self, query: str) -> dict[str, Any]:
        return dict(json.loads(Path(self.result_file(query, "results.json")).read_bytes()))

    def status(self) -> dict[str, Any]:
        return dict(json.loads((self.root / "status.json").read_bytes()))
