"""Learning a minimax-Bayes policy and its worst prior, as a function and as an agent."""

import os
from pathlib import Path
from typing import Any, ClassVar

from counterplay.agents.minimax.gda.checkpoints import file_in, load, resume, save
from counterplay.agents.minimax.gda.policy import LearnedPolicy, NetworkAgent
from counterplay.agents.minimax.gda.training import Settings, Training
from counterplay.agents.torch_support import one_thread
from counterplay.core import checks
from counterplay.core.minimax.dirichlet.priors import DirichletPrior, DirichletProblem
from counterplay.parallel.progress import bar
from counterplay.storage.paths import FilePath

STEPS = 4000


def train_minimax(
    prior: DirichletPrior,
    horizon: int = 1000,
    seed: int | None = None,
    *,
    steps: int = STEPS,
    checkpoint: FilePath | None = None,
    save_every: int = 100,
    progress: bool | None = None,
    **settings: Any,
) -> LearnedPolicy:
    """Run Algorithm 12 from the prior β₀. Needs the sb3 extra.

    Args:
        steps: The number of steps in all, those in the checkpoint included.
        checkpoint: A file, written every `save_every` steps and at the end. If it exists, the run
            goes on from it, and ends exactly as an unbroken one would.
        progress: Whether to show a bar. By default only in a terminal.
        settings: The fields of `Settings`.
    """
    own = "steps", "checkpoint", "save_every", "progress"
    checks.arguments("train_minimax", settings, [*own, *checks.keywords(Settings)])
    steps, every = checks.integer("steps", steps), checks.integer("save_every", save_every, 1)
    training = Training(prior, horizon, seed, Settings(**settings))
    path = None if checkpoint is None else _path("checkpoint", checkpoint)
    with one_thread():
        if path:
            training = resume(training, path)
        if (done := len(training.curve)) > steps:
            raise ValueError(f"steps must be at least the checkpoint's {done:,}, got {steps:,}")
        left = range(done + 1, steps + 1)
        with bar(left, "minimax-gda", steps, "step", progress, done) as shown:
            for step in shown:
                training.step()
                recent = training.curve[-50:]
                shown.set_postfix_str(f"regret {sum(recent) / len(recent):.3g}", refresh=False)
                if path and (step % every == 0 or step == steps):
                    save(training, path)
    return training.policy()


def load_policy(checkpoint: FilePath) -> LearnedPolicy:
    """The policy and the prior in a checkpoint. Needs no torch."""
    return load(_path("checkpoint", checkpoint)).policy()


class MinimaxGda(NetworkAgent):
    """Trains by Algorithm 12 on simulated MDPs, starting from the problem's prior, and then plays.

    Args:
        checkpoints: A folder to resume from, with a file for each problem, seed and setting.
        steps, progress: As for `train_minimax`. The other options are those of `Settings`.
    """

    untrained: ClassVar[dict[str, object]] = {"steps": 0, "progress": False}

    def __init__(
        self,
        problem: DirichletProblem,
        seed: int | None = None,
        *,
        steps: int = STEPS,
        checkpoints: FilePath | None = None,
        progress: bool = False,
        hidden: tuple[int, ...] = Settings.hidden,
        mdps: int = Settings.mdps,
        rollouts: int = Settings.rollouts,
        policy_rate: float = Settings.policy_rate,
        prior_rate: float = Settings.prior_rate,
        floor: float = Settings.floor,
        ceiling: float = Settings.ceiling,
        entropy: float = Settings.entropy,
        entropy_half_life: float = Settings.entropy_half_life,
        backward_share: float = Settings.backward_share,
    ) -> None:
        settings = Settings(
            hidden=hidden,
            mdps=mdps,
            rollouts=rollouts,
            policy_rate=policy_rate,
            prior_rate=prior_rate,
            floor=floor,
            ceiling=ceiling,
            entropy=entropy,
            entropy_half_life=entropy_half_life,
            backward_share=backward_share,
        )
        run, file = (problem.prior, problem.horizon, seed), None
        if checkpoints is not None and steps:
            file = file_in(_path("checkpoints", checkpoints), Training(*run, settings))
        policy = train_minimax(
            *run, steps=steps, checkpoint=file, progress=progress, **vars(settings)
        )
        super().__init__(policy, seed)


def _path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike) or not Path(value).name:
        raise ValueError(f"{name} must be a path, got {checks.shown(value)}")
    return Path(value)
