"""A plain agent: any class with `act` and `observe`."""

from counterplay.extend import BanditProblem, Purpose, stream


class Loyal:
    """Keeps an arm for as long as it pays more than 1/2, and then draws another."""

    def __init__(self, problem: BanditProblem, seed: int | None = None) -> None:
        self.arms, self.rng = problem.arms, stream(seed, Purpose.AGENT)
        self.arm = int(self.rng.integers(self.arms))

    def act(self, observation: object = None) -> int:
        return self.arm

    def observe(self, action: int, reward: float, observation: object = None) -> None:
        if reward <= 0.5:
            self.arm = int(self.rng.integers(self.arms))
