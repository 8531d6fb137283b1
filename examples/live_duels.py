"""Find your favourite of some items, by answering which of two you prefer.

    python examples/live_duels.py drinks.pickle tea coffee cocoa

No environment is involved. The agent is saved after each answer and restored for the next, so you
can stop with an empty line and go on another day. Load only files that you saved: they are pickles.
"""

import pickle
import sys
from pathlib import Path

from counterplay.agents.dueling.dts import Dts
from counterplay.core import DuelProblem


def save(path: Path, items: list[str], agent: Dts) -> None:
    """Replace the file in one step, so that an interruption loses no earlier answer."""
    draft = path.with_name(path.name + ".new")
    draft.write_bytes(pickle.dumps((items, agent)))
    draft.replace(path)


def ask_once(path: Path) -> bool:
    """Restore the agent, put one question to the user, and save it. False means stop."""
    items, agent = pickle.loads(path.read_bytes())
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
        save(path, items, agent)
    return bool(answer)


def main(path: Path, items: list[str]) -> None:
    """Start on `items`, or go on from the file, until the user stops."""
    if not path.exists():
        if len(items) < 2:
            sys.exit(f"{path} does not exist: name at least two items to start it")
        save(path, items, Dts(DuelProblem(len(items), horizon=1000), seed=0))
    elif items and items != pickle.loads(path.read_bytes())[0]:
        sys.exit(f"{path} holds other items: name none to go on, or choose another file")
    while ask_once(path):
        pass
    items, agent = pickle.loads(path.read_bytes())
    print(f"\nAfter {agent.t} answers, the favourite is {items[agent.recommend()]}.")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
