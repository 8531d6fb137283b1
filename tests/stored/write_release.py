"""Write the samples that pin a release: `python write_release.py FOLDER`, with it installed.

`names.json` holds every module's own public names, with their parameters or members.
`pickles.xz` holds every agent and environment in mid-episode, with how each went on.
"""

import ast
import importlib
import inspect
import json
import lzma
import pickle
import pkgutil
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium

import counterplay
from counterplay import testing
from counterplay.testing.episodes import RandomPlay


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return " ".join(p.name for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))


def describe(value):
    """A function's parameters, or a class's members. Kernel methods are no interface."""
    if inspect.isfunction(value):
        return parameters(value)
    if not inspect.isclass(value) or not value.__module__.startswith("counterplay"):
        return None
    return {
        name: parameters(member) if inspect.isfunction(member) else None
        for name, member in vars(value).items()
        if (name == "__init__" or name[0] != "_") and not hasattr(member, "py_func")
        if hasattr(value, name)  # as a former name, which only instances answer to, is not
    }


def own_names(module):
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
            yield from (name.id for name in names if isinstance(name.ctx, ast.Store))


def names():
    found = pkgutil.walk_packages(counterplay.__path__, "counterplay.")
    for path in ["counterplay", *(each.name for each in found if "__main__" not in each.name)]:
        module = importlib.import_module(path)
        own = {n: describe(vars(module)[n]) for n in own_names(module) if n in vars(module)}
        own = dict.fromkeys(getattr(module, "__all__", ())) | own
        yield path, {name: value for name, value in own.items() if name[0] != "_"}


def small(case):
    return (
        replace(case, arguments={**case.arguments, "size": 3}) if "MazeMaker" in case.id else case
    )


def is_trained(case):
    """Networks come out differently on another processor, so such a sample has only to load."""
    return "DesignPhysics" in case.id or "DesignPointMaze" in case.id


def pickles():
    for case in map(small, testing.env_cases()):
        play = RandomPlay(case)
        play.reset(0)
        play.steps(1)
        yield f"environment/{case}", pickle.dumps(play), [] if is_trained(case) else play.steps(3)
        if case.api == "gymnasium" and gymnasium.spec(case.id).vector_entry_point:
            envs = gymnasium.make_vec(case.id, 2, **case.arguments)
            envs.reset(seed=0)
            envs.step(actions := envs.action_space.sample())
            yield f"vector/{case}", pickle.dumps((envs, actions)), envs.step(actions)[:4]
    for case in testing.agent_cases():
        if "birl" in case.agent and "MazeMaker" in case.env.id:
            continue  # large, and the same classes as in the random game
        match = replace(case, env=small(case.env)).start(0)
        half = min(match.length // 2, 20)
        match.actions(half)
        saved = pickle.dumps((match.env, match.agent, match.observation))
        yield f"agent/{case}", saved, [] if is_trained(case.env) else match.actions(half)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    lines = ",\n".join(f"{json.dumps(path)}: {json.dumps(own)}" for path, own in names())
    (folder / "names.json").write_text(f"{{\n{lines}\n}}\n")
    samples = {name: (saved, sequel) for name, saved, sequel in pickles()}
    (folder / "pickles.xz").write_bytes(lzma.compress(pickle.dumps(samples)))
    arguments = {"arms": 3, "horizon": 30}
    out = folder / "evaluation"
    counterplay.evaluate("DuelingBandit-v0", ["dts"], 2, arguments, out, report=False)
