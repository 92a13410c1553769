"""What a log's two ends show. It is read by the same JavaScript as in a script."""

import functools
import json
from pathlib import Path

from llmbox import logs
from llmbox.formats import isolate

_MOST_FIELDS = 25


def of_log(name: str, head: str, tail: str, mtime: float | None, is_whole: bool) -> str:
    """Empty if it has neither times nor levels."""
    given = {"path": name, "head": head, "tail": tail, "mtime": mtime and mtime * 1000}
    found = json.loads(isolate.text_of(_describer(), json.dumps(given | {"isWhole": is_whole})))
    if not (found["first"] or found["isLevelled"]):
        return ""
    span = f", from {found['first']}" if found["first"] else ""
    span += f" to {found['last']}" if found["last"] else ""
    fields = ", ".join(found["fields"][:_MOST_FIELDS]) or "none"
    return f"As a log: {found['format']}{span}. Fields: {fields}"


@functools.cache
def _describer() -> str:
    folders = [logs.TIMES, *logs.LIBRARIES[:2]]
    files = [each for folder in folders for each in folder.glob("*.js")]
    files.append(Path(logs.__file__).parents[1] / "sandbox/runtime/json.js")
    return isolate.with_modules(files, "entries/summary")
