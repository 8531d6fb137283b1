"""Be the expert: think of cells that you like or avoid, and walk the mazes that ED-BIRL proposes.

    python examples/real_expert.py [ROWS COLUMNS]

Type a demonstration as moves on one line, such as `east east south stay` or `e e s stay`. Only
moves are evidence, so show that you have arrived by staying. An empty line ends the session. No
environment is involved, and the program never learns the true reward.
"""

import sys

import numpy as np

from counterplay.agents.design.bayesian import EdBirl
from counterplay.core import DesignProblem, MazeFamily

SHORT = {"n": "north", "e": "east", "s": "south", "w": "west"}


def show_maze(family: MazeFamily, design: np.ndarray) -> None:
    """Print the walls and the start."""
    marks = np.where(family.walls(design), "#", ".")
    marks.flat[family.origin] = "S"
    print("\n".join(" ".join(row) for row in marks))


def ask(problem: DesignProblem, design: np.ndarray) -> tuple | None:
    """A demonstration in the designed maze, or None to stop."""
    while True:
        try:
            moves = input("Your moves: ").lower().replace(",", " ").split()
            return (
                problem.walk(design, [SHORT.get(move, move) for move in moves]) if moves else None
            )
        except EOFError:
            return None
        except ValueError as error:
            print(error)


def main(rows: int = 4, columns: int = 4) -> None:
    """Propose a maze, take a demonstration, and update the estimate, until the user stops."""
    family = MazeFamily(np.zeros((rows, columns)))
    # People are less exact than the paper's expert, so β is inferred, with a prior mean of 10.
    problem = DesignProblem(family, beta=10, horizon=100)
    designer, shown = EdBirl(problem, seed=0, infer_beta=True), 0
    while True:
        design = designer.act()
        print(f"\nRound {shown + 1}")
        show_maze(family, design)
        if (demonstration := ask(problem, design)) is None:
            break
        designer.teach(design, [demonstration])
        shown += 1
        print("\nThe estimated reward of each cell:")
        for line in designer.recommend().reshape(rows, columns):
            print(" ".join(f"{reward:+.2f}" for reward in line))
    if shown:
        row, column = divmod(int(designer.recommend().argmax()), columns)
        print(
            f"\nAfter {shown} demonstrations, the best cell is column {column + 1}, row {row + 1}."
        )


if __name__ == "__main__":
    sizes = sys.argv[1:]
    if len(sizes) not in (0, 2) or not all(s.isdecimal() and 1 <= int(s) <= 50 for s in sizes):
        sys.exit(f"ROWS and COLUMNS are both from 1 to 50.\n\n{__doc__}")
    main(*map(int, sizes))
