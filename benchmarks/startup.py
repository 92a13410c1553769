"""`llmbox run -e 1` beside a bare Python process that evaluates 1 with mini-racer."""

import sys

from timing import LLMBOX, race, report

BARE = "from py_mini_racer import MiniRacer\nwith MiniRacer() as v8: print(v8.eval('1'))"


def main() -> None:
    times = race({"llmbox": [LLMBOX, "run", "-e", "1"], "bare": [sys.executable, "-c", BARE]}, 30)
    assert times["llmbox"].output == times["bare"].output == "1\n"
    report("start-up", times["llmbox"].seconds, "bare mini-racer", times["bare"].seconds)


if __name__ == "__main__":
    main()
