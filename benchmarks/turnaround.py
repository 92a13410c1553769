"""From the end of a reply to the next request, for a trivial script, beside a cold `deno eval`."""

import os
import statistics
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from timing import DENO, LLMBOX, race, report

ROUNDS = 10


def main() -> None:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    fake = import_module("fake_llm")
    replies = [fake.Reply("```js\n1 + 1\n```", delay=0.5)] * ROUNDS + ["Two."]
    with fake.FakeLLM(replies) as model:
        environment = os.environ | model.env
        subprocess.run([LLMBOX, "add", "-q"], env=environment, check=True, capture_output=True)
    gaps = [
        asked.time - replied
        for replied, asked in zip(model.replied, model.requests[1:], strict=False)
    ]
    assert len(gaps) == ROUNDS
    deno = race({"deno": [DENO, "eval", "1 + 1"]}, repeats=20)["deno"]
    report("turnaround", statistics.median(gaps) * 1000, "deno eval", deno.seconds * 1000, "ms")


if __name__ == "__main__":
    main()
