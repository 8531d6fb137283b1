"""The `counterplay` command. Heavy imports wait inside the commands, so that help is instant."""

import ast
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from counterplay import registry

_WORDS = {"true": True, "false": False, "none": None}

_jobs = click.option(
    "--jobs", "n_jobs", default=-1, help="The number of processes. By default one a core."
)
_scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers make the runs."
)
_settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="An argument of the environment."
)
_out = click.option(
    "--out", required=True, metavar="DIR", help="The folder for runs and the report."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="counterplay")
def commands() -> None:
    """Environments and agents for learning beside cooperative, adversarial and strategic others."""


@commands.command("list")
def list_names() -> None:
    """List the environments, the agents and the studies."""
    _table([("Environment", "API", "")] + [(r.id, r.api, r.summary) for r in registry.ENVIRONMENTS])
    click.echo()
    agents = [(r.name, r.kind, "Oracle. " * r.oracle + r.summary) for r in registry.AGENTS]
    _table([("Agent", "Problem", ""), *agents])
    click.echo()
    _table([("Study", ""), *((row.name, row.title) for row in registry.STUDIES)])


@commands.command()
@click.argument("file")
@click.option("--unranked", default="skip", help="Items that a ballot omits: skip, or last.")
@click.option("--unseen", help="Pairs never compared: bradley-terry (default), tie, or error.")
def inspect(file: str, unranked: str, unseen: str | None) -> None:
    """Describe a file of preferences: arms, coverage, winners and transitivity."""
    from counterplay.core.readers import read_preferences
    from counterplay.evaluation import inspection

    preferences = read_preferences(file, unranked, unseen or "bradley-terry")
    _table(inspection.findings(preferences, unseen or "bradley-terry"))
    click.echo()
    _table(inspection.standings(preferences))


@commands.command()
@click.argument("env_id", metavar="ID")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    required=True,
    metavar="[LABEL=]AGENT",
    help="A name such as 'dts(window=2000)', 'package.module:factory' or "
    "'sb3:PPO(train_steps=50000)'. Your own code resumes only under a label. Repeatable.",
)
@click.option("--seeds", default="10", show_default=True, help="A count, or a list such as 3,5,8.")
@_settings
@_jobs
@click.option("--episodes", default=1, help="Episodes to average in each run, after one planning.")
@_scheduler
@click.option("--compiled/--stepped", default=True, help="Which loop to use. Results are the same.")
@_out
def run(
    env_id: str, agents: tuple[str, ...], seeds: str, settings: tuple[str, ...], **options: Any
) -> None:
    """Evaluate agents on an environment. Run it again to resume."""
    from counterplay.evaluation.runner import evaluate

    sys.path.append(os.getcwd())  # so that --agent finds the user's modules
    arguments = dict(map(_setting, settings))
    results = evaluate(
        env_id, map(_agent, agents), _literal(seeds), arguments, progress=True, **options
    )
    _conclude([results], options["out"])


@commands.command()
@click.argument("file", required=False)
@click.option(
    "--agent", "agents", multiple=True, metavar="[LABEL=]AGENT", help="An agent to add. Repeatable."
)
@click.option("--only", multiple=True, metavar="ID", help="Only this environment. Repeatable.")
@click.option("--seeds", help="A count or a list, in place of the file's.")
@_jobs
@_scheduler
@_out
def sweep(file: str | None, agents: tuple[str, ...], seeds: str | None, **options: Any) -> None:
    """Run the sweep in a TOML file, or else the standard benchmark. Run it again to resume."""
    from counterplay.evaluation import sweeps

    sys.path += [os.getcwd(), *([os.path.dirname(os.path.abspath(file))] if file else [])]
    options |= {"seeds": seeds and _literal(seeds), "progress": True}
    _conclude(
        sweeps.sweep(file or sweeps.STANDARD, list(map(_agent, agents)), **options), options["out"]
    )


@commands.command()
@click.argument("mechanism")
@_settings
@click.option(
    "--vendors", default="best-response", help="How they adapt: best-response, or gradient."
)
@click.option(
    "--start", "starts", multiple=True, help="First rates: one, a list, or 'desired'. Repeatable."
)
@click.option("--epochs", type=int, help="The most epochs from each start.")
@click.option("--tolerance", default=0.01, help="The gain, as a share of the rounds, to overlook.")
@click.option("--seed", default=0)
@_jobs
@click.option("--out", metavar="DIR", help="A folder for the report.")
def audit(
    mechanism: str, settings: tuple[str, ...], starts: tuple[str, ...], **options: Any
) -> None:
    """Let vendors game a click-bandit mechanism, such as ucb-s or package.module:Class."""
    from counterplay.evaluation import audit_report, auditing

    sys.path.append(os.getcwd())
    options |= {"starts": map(_literal, starts)} if starts else {}
    result = auditing.audit(mechanism, dict(map(_setting, settings)), progress=True, **options)
    _table(audit_report.table(result))
    click.echo(f"\n{audit_report.verdict(result)}")
    if options["out"] is not None:
        click.echo(f"Report: {Path(options['out']) / 'report.html'}")


@commands.command()
@click.argument("names", metavar="[STUDY]...", nargs=-1)
@click.option("--quick", is_flag=True, help="Small sizes and few seeds: a minute a study at most.")
@_jobs
@click.option("--out", required=True, metavar="DIR", help="The folder for claims and figures.")
def reproduce(names: tuple[str, ...], quick: bool, n_jobs: int, out: str) -> None:
    """Run studies, by default all, and test the papers' claims. Run it again to resume."""
    from counterplay import studies

    for study in studies.reproduce(names, out, quick, n_jobs):
        click.echo(f"{study.name}: {study.title}")
        for claim in study.claims:
            click.echo(f"  {claim.verdict:<12}  {claim.claim}\n{'':<16}{claim.measured}")
    click.echo(f"\nClaims: {Path(out) / 'claims.json'}\nReport: {Path(out) / 'report.html'}")


@commands.command()
@click.argument("folder", metavar="DIR")
def report(folder: str) -> None:
    """Write the report of the runs, or of the studies, in a folder again."""
    from counterplay import studies
    from counterplay.evaluation.report import write_report

    if not studies.write_report(folder):
        for results in write_report(folder):
            _summarise(results)
            click.echo()
    click.echo(f"Report: {Path(folder) / 'report.html'}")


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit code. Bad input gets one line and no traceback."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _say("Warning", message)
        try:
            return commands.main(arguments, "counterplay", standalone_mode=False) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            click.echo(error.format_message())
            return 0
        except click.ClickException as error:
            _say("Error", error.format_message())
            return error.exit_code
        except (ValueError, OSError) as error:
            _say("Error", error)
            return 2
        except click.Abort:
            _say("Stopped", "finished runs are kept, and the same command resumes")
            return 130


def _say(kind: str, message: Any) -> None:
    click.echo(f"{kind}: {_printable(' '.join(str(message).split()))}", err=True)


def _printable(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]


def _table(rows: Sequence[Sequence[str]]) -> None:
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _conclude(everything: Sequence[Any], out: str) -> None:
    for results in everything:
        if results.runs:
            _summarise(results)
            click.echo()
    if runs := sum(len(results.runs) for results in everything):
        click.echo(
            f"{runs} runs, {sum(results.resumed for results in everything)} of them resumed."
        )
        click.echo(f"Report: {Path(out) / 'report.html'}")
    if failures := sum(len(results.failures) for results in everything):
        raise click.ClickException(f"{failures} run(s) failed")


def _summarise(results: Any) -> None:
    from counterplay.evaluation.report import describe, interval, number

    click.echo(_printable(f"{results.runs[0].setting.env_id}  {describe(results)}".rstrip()))
    score = "Regret" if results.runs[0].record.has_regret else "Negative return"
    rows: list[Sequence[str]] = [
        ("Agent", "Runs", score, "95% interval", "From the best", "95% interval")
    ]
    for row in results.summary().itertuples():
        name = row.agent if row.role == "learner" else f"{row.agent} ({row.role})"
        own = number(row.mean), interval(row.low, row.high)
        paired = number(row.difference), interval(row.difference_low, row.difference_high)
        rows.append((name, str(row.runs), *own, *(("best", "") if row.best else paired)))
    _table(rows)


def _literal(text: str) -> Any:
    """A Python literal where the text is one, and else the text itself."""
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text.strip())
    except (SyntaxError, TypeError, ValueError):
        return text


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes KEY=VALUE, got {text!r}")
    return name.strip(), _literal(value)


def _agent(text: str) -> Any:
    """Split off a label. Both may hold `=`, so the agent is the longest end that parses."""
    from counterplay.wrappers.naming import AgentSpec

    for start in [0, *(at + 1 for at, letter in enumerate(text) if letter == "=")]:
        with suppress(ValueError):
            AgentSpec.of(text[start:])
            return {text[: start - 1].strip(): text[start:].strip()} if start else text
    return text
