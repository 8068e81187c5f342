"""Measures what the LLM pass adds to the lives, by replaying replies that a capable model has written.

REPLIES is a JSON Lines file of `{"key": ..., "reply": {...}}`. A request that it has no reply for is answered with
nothing, and is written to the file of the same name with `.asked` added. Give that file to a model, add its replies,
and run this again.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from typing import Any


@contextmanager
def endpoint(replies_file: Path) -> Iterator[str]:
    """Serves the replies on a free port of this machine, and gives the lines of `config.toml` that name it."""
    rows = map(json.loads, replies_file.read_text().splitlines() if replies_file.exists() else [])
    replies = {row["key"]: row["reply"] for row in rows}
    unanswered: dict[str, Any] = {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            key = hashlib.sha256(json.dumps(request["messages"]).encode()).hexdigest()[:8]
            if key not in replies:
                unanswered[key] = request
            fields = request["response_format"]["json_schema"]["schema"]["required"]
            nothing: dict[str, Any] = {field: [] for field in fields}
            message = {"role": "assistant", "content": json.dumps(nothing | replies.get(key, {}))}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            """Keeps the requests off the terminal."""

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f'[llm]\nmodel = "replay"\nurl = "http://127.0.0.1:{server.server_port}"\n'
        server.shutdown()
    asked = [json.dumps({"key": key, "request": request}) + "\n" for key, request in unanswered.items()]
    Path(f"{replies_file}.asked").write_text("".join(asked))
