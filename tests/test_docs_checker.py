"""The checker of the manual passes a good page, and fails each kind of bad one."""

import pytest

from tests.manual.mentions import check_mentions
from tests.manual.pages import Page, PageError
from tests.manual.running import run_page

RAISING = """
import counterplay


class Raising:
    def __init__(self, problem, seed):
        pass

    def act(self, observation):
        raise KeyError("on purpose")

    def observe(self, action, reward, observation):
        pass
"""
RUN = "counterplay run Bandit-v0 --set horizon=5 --seeds 1 --out runs"
SWEEP = 'env = "Bandit-v0"\nseeds = 1\nset = { horizon = 5 }\nagents = ["%s"]'


def fenced(language, text):
    return f"```{language}\n{text.strip()}\n```\n\n"


def test_a_good_page_passes(tmp_path):
    text = (
        "Run `make test`, `counterplay run ID [--seeds N]` and `python examples/own_agent.py`.\n\n"
        + fenced("python", "print('a  b')\nprint(2 / 3)  # 0.667; rounded")
        + fenced("text", "a b")
        + fenced("toml", SWEEP % "random")
        + fenced("sh", "counterplay sweep mine.toml \\\n    --out swept  # a comment")
        + fenced("text", "1 runs, 0 of them resumed.")
    )
    run_page(Page(text), tmp_path)
    assert (tmp_path / "swept/report.html").exists()


BAD_RUNS = {
    "raising agent": (
        fenced("python", f"{RAISING}\ncounterplay.evaluate('Bandit-v0', [Raising], 1)"),
        "failed.*on purpose",
    ),
    "raising seat": (
        fenced(
            "python",
            f"{RAISING}\ncounterplay.evaluate_game('MatrixGame-v0', dict(player_0=Raising), 1)",
        ),
        "failed.*on purpose",
    ),
    "raising agent in a command": (
        fenced("python", f"# mine.py{RAISING}") + fenced("sh", f"{RUN} --agent mine:Raising"),
        r"1 run\(s\) failed",
    ),
    "wrong output": (fenced("python", "print(12)") + fenced("text", "13"), "quotes"),
    "part of a line": (fenced("python", "print(1, 2)") + fenced("text", "2"), "quotes"),
    "an earlier block's output": (
        fenced("python", "print(1)") + fenced("python", "print(2)") + fenced("text", "1"),
        "quotes",
    ),
    "output of nothing": (fenced("text", "1"), "quotes"),
    "wrong output in a comment": (fenced("python", "print(2 / 3)  # 0.666"), "quotes"),
    "wrong output of a command": (fenced("sh", "counterplay list") + fenced("text", "1"), "quotes"),
    "unknown command": (fenced("sh", "counterplay frobnicate"), "command 'frobnicate'"),
    "unknown flag": (fenced("sh", f"{RUN} --agent ucb --fast"), "flag '--fast'"),
    "unknown agent": (fenced("sh", f"{RUN} --agent nobody"), "nobody"),
    "missing file": (fenced("sh", "counterplay rank absent.csv"), "absent.csv"),
    "unused bad sweep": (fenced("toml", SWEEP % "nobody"), "nobody"),
    "bad sweep before a good one": (
        fenced("toml", SWEEP % "nobody")
        + fenced("toml", SWEEP % "random")
        + fenced("sh", "counterplay sweep sweep.toml --out runs"),
        "nobody",
    ),
    "wrong entry point": (fenced("toml", '[project.entry-points.plugins]\na = "b"'), "plugin"),
    "bad data": (fenced("csv", ",a,b\na,-,x\nb,0.3"), "block.csv"),
    "remote address": (fenced("python", "address = 'tcp://scheduler:8786'"), "must not contact"),
}


@pytest.mark.filterwarnings("ignore:agent .* failed")
@pytest.mark.parametrize(("text", "error"), BAD_RUNS.values(), ids=BAD_RUNS)
def test_a_page_that_does_not_work_fails(text, error, tmp_path):
    with pytest.raises(PageError, match=error):
        run_page(Page(text), tmp_path)


def test_a_program_that_raises_fails(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_page(Page(fenced("python", "1 / 0")), tmp_path)


def test_a_command_that_is_only_parsed_must_name_a_study(tmp_path):
    line = "counterplay reproduce nothing --out runs"
    with pytest.raises(PageError, match="study 'nothing'"):
        run_page(Page(fenced("sh", line)), tmp_path, parsed_only=[line])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("| `counterplay frobnicate FILE` |", "command 'frobnicate'"),
        ("`counterplay rank FILE [--seeds N]`", "flag '--seeds'"),
        ("`--fast`", "flag '--fast'"),
        ("`make everything`", "target 'everything'"),
        (fenced("sh", 'make benchmarks ONLY="steps nothing"'), "bench_nothing"),
        (fenced("sh", "pip install '.[sb3,gpu]'"), "extra 'gpu'"),
        ("the `gpu` extra", "extra 'gpu'"),
        ("`pip install nothing`", "package 'nothing'"),
        ("`python examples/absent.py FILE`", "absent.py"),
        ("`absent.py`", "absent.py"),
        (fenced("sh", "export NUMBA_NOTHING=1"), "NUMBA_NOTHING"),
        (fenced("sh", "countreplay list"), "program 'countreplay'"),
        (fenced("bash", "counterplay list"), "language 'bash'"),
        (fenced("", "counterplay list"), "language ''"),
        ("1. In a list:\n\n    ```sh\n    counterplay lst\n    ```\n", "command 'lst'"),
        ("```python\n1 / 0\n", "not closed"),
    ],
)
def test_a_page_that_names_what_does_not_exist_fails(text, error):
    with pytest.raises(PageError, match=error):
        check_mentions(Page(text))
