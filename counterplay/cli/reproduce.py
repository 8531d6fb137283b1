"""`counterplay reproduce`."""

from pathlib import Path

import click

from counterplay.cli.arguments import jobs_option


@click.command()
@click.argument("names", metavar="[STUDY]...", nargs=-1)
@click.option("--quick", is_flag=True, help="Small sizes and few seeds: a minute a study at most.")
@click.option("--smoke", is_flag=True, help="Tiny sizes that test the code: verdicts mean nothing.")
@jobs_option
@click.option("--out", required=True, metavar="DIR", help="The folder for claims and figures.")
def reproduce(names: tuple[str, ...], quick: bool, smoke: bool, n_jobs: int, out: str) -> None:
    """Run studies, by default all, and test the papers' claims. Run it again to resume."""
    from counterplay import studies
    from counterplay.studies.records import unavailable

    for study in studies.reproduce(names, out, quick, n_jobs, smoke=smoke):
        caveat = " (smoke run: the verdicts mean nothing)" if study.smoke else ""
        click.echo(f"{study.name}: {study.title}{caveat}")
        for claim in study.claims:
            whose = f"{claim.source}, as printed" if claim.erratum else claim.source
            click.echo(f"  {claim.verdict:<12}  {claim.claim} [{whose}]\n{'':<16}{claim.measured}")
            if claim.control:
                click.echo(f"{'':<16}Control: {claim.control}")
    for name, needs in () if names else unavailable().items():
        click.echo(f"{name}: skipped. To run it, install counterplay with its {needs}.")
    click.echo(f"\nClaims: {Path(out) / 'claims.json'}\nReport: {Path(out) / 'report.html'}")
