"""Find your favourite of some items, by answering which of two you prefer.

    python examples/live_duels.py drinks.agent tea coffee cocoa

No environment is involved. The agent is saved after each answer and restored for the next, so you
can stop with an empty line and go on another day. Load only files that you trust.
"""

import sys
from pathlib import Path

from counterplay import load_agent, save_agent
from counterplay.agents.dueling.dts import Dts
from counterplay.core import DuelProblem


def ask_once(path: Path) -> bool:
    """Restore the agent, put one question to the user, and save it. False means stop."""
    items, agent = load_agent(path)
    for _ in range(1000):
        first, second = pair = agent.act()
        if first != second:  # an item against itself teaches nothing, so nobody is asked
            break
    else:
        print("No question is left that is worth asking.")
        return False
    answer = None
    while answer not in ("1", "2", ""):
        try:
            answer = input(f"1: {items[first]}, or 2: {items[second]}? ").strip()
        except EOFError:
            answer = ""
    if answer:
        agent.observe(pair, None, answer == "1")
        save_agent((items, agent), path)
    return bool(answer)


def main(path: Path, items: list[str]) -> None:
    """Start on `items`, or go on from the file, until the user stops."""
    if not path.exists():
        if len(items) < 2:
            sys.exit(f"{path} does not exist: name at least two items to start it")
        save_agent((items, Dts(DuelProblem(len(items), horizon=1000), seed=0)), path)
    elif items and items != load_agent(path)[0]:
        sys.exit(f"{path} holds other items: name none to go on, or choose another file")
    while ask_once(path):
        pass
    items, agent = load_agent(path)
    print(f"\nAfter {agent.t} answers, the favourite is {items[agent.recommend()]}.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
