"""Drive Maze-Maker's cart from the keyboard, while an assistant guesses what you want.

    python examples/drive_the_cart.py [LEVEL] [ASSISTANT]

You see the prizes' values, and the assistant sees only which way you try to go. It opens two doors
before it sees your try. Type w, d, s or a for north, east, south or west, and then Enter. A line
may hold several keys, and q quits.
"""

import sys

import pettingzoo

import counterplay
from counterplay.play import Seat

KEYS = "wdsa"  # in the order of the follower's actions


def typed_moves():
    """The directions that the user types, until q or the end of the input."""
    while True:
        try:
            line = input("w/a/s/d or q> ").lower().replace(" ", "")
        except EOFError:
            return
        for key in line:
            if key == "q":
                return
            if key in KEYS:
                yield KEYS.index(key)
            else:
                print(f"{key!r} is no direction.")


def print_guess(assistant):
    """The posterior mean of each prize's value, of an assistant that has one."""
    if hasattr(assistant, "belief"):
        means = assistant.belief.sum(axis=0) @ assistant.rules.orders
        places = (divmod(cell, assistant.rules.size) for cell in assistant.prizes)
        guesses = (f"{mean:+.1f} at {place}" for mean, place in zip(means, places, strict=True))
        print("The assistant expects", ", ".join(guesses))


def main(level=0, name="bayes-assistant"):
    """Play one episode."""
    game = pettingzoo.make("parallel", "counterplay/MazeMakerAssist-v0", render_mode="ansi")
    seen, _ = game.reset(seed=int(level))
    assistant = counterplay.make_agent(name, Seat(game, "leader"), seed=int(level))
    print(game.render())
    for move in typed_moves():
        doors = assistant.act(seen["leader"])
        seen, *_ = game.step({"leader": doors, "follower": move})
        assistant.observe(doors, None, seen["leader"])
        print(game.render())
        print_guess(assistant)
        if not game.agents:
            break
    metrics = game.unwrapped.metrics()
    print(
        f"\nAfter {game.unwrapped.t} steps the discounted return is "
        f"{metrics['discounted_return']:.2f}, and the joint regret {metrics['leader_loss']:.2f}."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
