"""Replays Claude Code logs through `skc hook` in the order of time, and counts how often skc speaks.

The data folder holds `agent-logs`. Each prompt and each failure is written to OUT/events.jsonl with what skc answered,
so that a model can label the answers. OUT/briefs/ gets the project's brief as it stands after each conversation.
"""

import argparse
import json
import os
import re
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import quantiles
from typing import Any

from memory import BINARY, Memory
from scoring import temporary_memory

REFUSAL = "The user doesn't want to"
CUES = ("UserPromptSubmit", "PostToolUseFailure")
LINT_RULE = re.compile(r"\.\w+:\d+.* \((?!typecheck)([a-z]+)\)$")
ERROR_LINE = re.compile(r"^(error|fatal|gh|go|unknown flag|\(eval\)):", re.IGNORECASE)


@dataclass(frozen=True)
class Event:
    time: str
    session: str
    fields: dict[str, Any]


def events_of(log: Path) -> Iterator[Event]:
    """What Claude Code would have given its hooks. A refused call gives none."""
    calls: dict[str, dict[str, Any]] = {}
    for record in map(json.loads, log.read_text().splitlines()):
        if "message" not in record or record.get("isMeta") or record.get("isCompactSummary"):
            continue
        content = record["message"]["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                calls[block["id"]] = {
                    "tool_use_id": block["id"],
                    "tool_name": block["name"],
                    "tool_input": block["input"],
                }
            elif fields := fields_of(record["type"], block, calls):
                yield Event(record["timestamp"], log.stem, fields)


def fields_of(role: str, block: dict[str, Any], calls: dict[str, dict[str, Any]]) -> dict[str, Any] | None:
    if block["type"] == "text" and role == "assistant":
        return {"hook_event_name": "Stop", "last_assistant_message": block["text"]}
    if block["type"] == "text" and not block["text"].startswith(("<", "[Request interrupted")):
        return {"hook_event_name": "UserPromptSubmit", "prompt": block["text"]}
    if block["type"] != "tool_result" or block["tool_use_id"] not in calls or REFUSAL in str(block.get("content")):
        return None
    if block.get("is_error"):
        return {"hook_event_name": "PostToolUseFailure", "error": str(block["content"])} | calls[block["tool_use_id"]]
    return {"hook_event_name": "PostToolUse"} | calls[block["tool_use_id"]]


def send(memory: Memory, folder: Path, event: Event) -> str:
    """Gives the context that the hook adds."""
    payload = json.dumps(event.fields | {"session_id": event.session, "cwd": str(folder)})
    command: list[str | Path] = [BINARY, "--store", memory.store, "hook"]
    environment = os.environ | {"SKC_NOW": event.time}
    printed = subprocess.run(command, input=payload, env=environment, capture_output=True, text=True, check=True).stdout
    return str(json.loads(printed)["hookSpecificOutput"]["additionalContext"]) if printed.startswith("{") else printed


def errors_of(fields: dict[str, Any]) -> set[str]:
    """The lint rules and the tools' own errors in a failure. This is independent of skc's signatures."""
    lines = fields.get("error", "").splitlines()
    rules = {match[1] for line in lines if (match := LINT_RULE.search(line))}
    return rules | {re.sub(r"\S*[/\d]\S*", "", line) for line in lines if ERROR_LINE.match(line)}


def returns_of(events: list[Event]) -> set[str]:
    """The calls in which a conversation first meets an error that another has got past.

    It has got past an error once a command passes that opens with the same two words as the one that failed.
    """
    failed: dict[tuple[str, str], set[str]] = {}
    fixed: set[str] = set()
    met: set[tuple[str, str]] = set()
    returns = set()
    for event in events:
        if event.fields.get("tool_name") != "Bash":
            continue
        key = (event.session, " ".join(event.fields["tool_input"]["command"].split()[:2]))
        if "error" not in event.fields:
            fixed |= failed.pop(key, set())
        for error in errors_of(event.fields):
            if error in fixed and (event.session, error) not in met:
                returns.add(event.fields["tool_use_id"])
            met.add((event.session, error))
            failed.setdefault(key, set()).add(error)
    return returns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    logs = sorted((options.data / "agent-logs").glob("*.jsonl"))
    events = sorted((event for log in logs for event in events_of(log)), key=lambda event: event.time)
    last_events = {event.session: event for event in events}
    (options.out / "briefs").mkdir(parents=True, exist_ok=True)

    rows, milliseconds = [], []
    with temporary_memory(embedder=False, now=events[-1].time) as memory:
        folder = memory.folder / "cli"
        subprocess.run(["git", "init", "--quiet", folder], check=True)
        for event in events:
            is_cue = event.fields["hook_event_name"] in CUES
            if is_cue:
                memory.skc("wait")
            start = time.perf_counter()
            said = send(memory, folder, event)
            if is_cue:
                milliseconds.append(1000 * (time.perf_counter() - start))
                rows.append({"time": event.time, "session": event.session, **event.fields, "said": said})
            if event is last_events[event.session]:
                memory.skc("wait")
                (options.out / "briefs" / f"{event.session}.md").write_text(memory.skc("brief", "--project", "cli"))
        (options.out / "fixes.md").write_text(memory.skc("cat", "fixes.md"))

    (options.out / "events.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for cue in CUES:
        of_cue = [row for row in rows if row["hook_event_name"] == cue]
        print(f"{cue}: skc spoke at {sum(bool(row['said']) for row in of_cue)} of {len(of_cue)}")
    returns = returns_of(events)
    offered = sum(bool(row["said"]) for row in rows if row.get("tool_use_id") in returns)
    print(f"An error that was fixed returned {len(returns)} times, and skc offered a fix at {offered}")
    print(f"95th percentile: {quantiles(milliseconds, n=20)[-1]:.1f} ms")


if __name__ == "__main__":
    main()
