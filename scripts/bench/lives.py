"""Scores lives: some weeks of one person's writing, with what a good memory must then know.

A life is a folder with `notes/`, `chats/*.txt` and `expect.json`, whose fields are:

- `know`: statements to hold. Each has a `kind`, a `project`, a `question`, the `keys` that all occur in the right
  sentence, and the `stale` keys of the sentence that it replaced.
- `never`: the `keys` of sentences that are not this person's own fact, rule, decision or task, and `why`.
- `unanswerable`: questions whose answer is nowhere.
- `me`: the person's name, if it is needed.

A chat opens with `@chat project=NAME start=TIME`. Each message then starts a line with `@user`, `@assistant`,
`@edit FILE`, or one of `@run`, `@fail` and `@refuse` with a command, and its output or the user's reason below.
"""

import json
import re
import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from memory import Memory
from scoring import Tally, follow, skc_or, statement, temporary_memory

TAG = re.compile(r"^@(user|assistant|run|fail|edit|refuse)\b", re.MULTILINE)
RESULT_PREFIXES = {
    "fail": "Exit code 1\n",
    "refuse": "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n",
}
TURN_GAP = timedelta(seconds=45)
# These limits keep a memory from scoring by holding or quoting whole documents.
MAX_STATEMENT_LENGTH = 400
MAX_ANSWER_LENGTH = 1500
ANSWER_LINES = 3


def score(lives: list[Path], embedder: bool, tally: Tally, llm_config: str = "") -> dict[str, Any]:
    """With an LLM, only what is compiled is scored."""
    for life in lives:
        expected = json.loads((life / "expect.json").read_text())
        with temporary_memory(embedder, config=llm_config) as memory:
            if "me" in expected:
                skc_or(memory, "", "unrecognized subcommand", "me", expected["me"])
            load(memory, life)
            score_knowledge(memory, life.name, expected, tally)
            if not llm_config:
                score_answers(memory, life.name, expected, tally)
    return tally.summary()


def load(memory: Memory, life: Path) -> None:
    # A copy has no git history around it, which could make the notes someone else's.
    memory.skc("add", shutil.copytree(life / "notes", memory.folder / "notes"))
    logs = {f"{chat.stem}.jsonl": agent_log(chat, memory.folder / "code") for chat in life.glob("chats/*.txt")}
    if logs:
        follow(memory, "chats", logs)
    memory.skc("wait")


def score_knowledge(memory: Memory, life: str, expected: dict[str, Any], tally: Tally) -> None:
    facts = memory.sql("SELECT * FROM facts WHERE status = 'current'")
    evidence = memory.sql("SELECT quote FROM evidence WHERE fact IN (SELECT id FROM facts WHERE status = 'current')")
    items = short([item["text"] for item in memory.sql("SELECT text FROM items WHERE stands")])
    current = items + short([statement(fact) for fact in facts])
    quotes = short([row["quote"] for row in evidence])

    for known in expected["know"]:
        case = f"{life}: {known['question']}"
        tally.count("compiled", any_has(current + quotes, known["keys"]), case)
        if known["kind"] in ("rule", "task"):
            tally.count("in the brief", any_has(brief(memory, known["project"]), known["keys"]), case)
        if known["stale"]:
            without_new_value = [text for text in current if not has(text, known["keys"])]
            tally.count("stale", any_has(without_new_value, known["stale"]), case, wanted=False)

    about_user = short([statement(fact) for fact in facts if fact["subject"] == "user"])
    own = items + about_user + brief(memory, None)
    for never in expected["never"]:
        case = f"{life}: {never['why']} {never['keys']}"
        tally.count("wrongly held", any_has(own, never["keys"]), case, wanted=False)


def score_answers(memory: Memory, life: str, expected: dict[str, Any], tally: Tally) -> None:
    for known in expected["know"]:
        answer = memory.skc("ask", known["question"])
        tally.count("answered", is_right(answer, known["keys"], known["stale"]), f"{life}: {known['question']}")
    for question in expected["unanswerable"]:
        tally.count("refused", memory.run("ask", question).returncode == 1, f"{life}: {question}")


def is_right(answer: str, keys: list[str], stale: list[str]) -> bool:
    """Whether the first quoted lines give the right value, and give it before the old one."""
    front_matter, divider, body = answer.partition("\n---\n")
    lines = (body if divider else front_matter)[:MAX_ANSWER_LENGTH].splitlines()
    quoted = [line for line in lines if line.startswith(("-", ">")) and re.search(r"\w", line)]
    for line in quoted[:ANSWER_LINES]:
        if has(line, keys):
            return True
        if has(line, stale):
            return False
    return False


def brief(memory: Memory, project: str | None) -> list[str]:
    if project in (None, "none"):
        # A plain `skc brief` would depend on the folder that this script runs in.
        return memory.skc("cat", "MEMORY.md").splitlines()
    return skc_or(memory, "", "project", "brief", "--project", str(project)).splitlines()


def short(texts: list[str]) -> list[str]:
    return [text for text in texts if len(text) <= MAX_STATEMENT_LENGTH]


def any_has(texts: list[str], keys: list[str]) -> bool:
    return any(has(text, keys) for text in texts)


def has(text: str, keys: list[str]) -> bool:
    """Whether all the keys occur in the text. No text matches an empty list."""
    return len(keys) > 0 and all(plain(key) in plain(text) for key in keys)


def plain(markdown: str) -> str:
    return markdown.lower().translate(str.maketrans("", "", "*`\\"))


def agent_log(chat: Path, projects: Path) -> str:
    """The chat as a log of Claude Code."""
    header, *parts = TAG.split(chat.read_text())
    settings = dict(setting.split("=", 1) for setting in header.split()[1:])
    start = datetime.fromisoformat(settings["start"])
    lines = []
    parent = None
    for number, (role, content) in enumerate(log_messages(chat.stem, parts[0::2], parts[1::2])):
        uuid = f"{chat.stem}-{number}"
        record = {
            "type": role,
            "sessionId": chat.stem,
            "uuid": uuid,
            "parentUuid": parent,
            "timestamp": f"{(start + number * TURN_GAP).isoformat()}Z",
            "message": {"role": role, "content": content},
        }
        if settings["project"] != "none":
            record["cwd"] = str(projects / settings["project"])
        lines.append(json.dumps(record) + "\n")
        parent = uuid
    return "".join(lines)


def log_messages(session: str, tags: list[str], texts: list[str]) -> Iterator[tuple[str, Any]]:
    """The role and content of each message. The use of a tool is two messages: the call and its result."""
    for number, (tag, text) in enumerate(zip(tags, map(str.strip, texts), strict=True)):
        if tag == "user":
            yield "user", text
        elif tag == "assistant":
            yield "assistant", [{"type": "text", "text": text}]
        else:
            call = f"call-{session}-{number}"
            argument, _, output = text.partition("\n")
            tool, parameter = ("Edit", "file_path") if tag == "edit" else ("Bash", "command")
            yield "assistant", [{"type": "tool_use", "id": call, "name": tool, "input": {parameter: argument}}]
            result = RESULT_PREFIXES.get(tag, "") + output
            failed = tag in RESULT_PREFIXES
            yield "user", [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}]
