"""Run a page's shell commands in the current folder."""

import io
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout

from counterplay import cli, registry
from tests.manual.mentions import flags, require
from tests.manual.pages import ROOT, PageError


class Shell:
    """Runs `counterplay` and installs plug-ins. Other programs are checked by `mentions`.

    To save their start-up, commands get `--jobs 1`, and run in this process until a plug-in is
    installed. Any `--scheduler` becomes a local cluster.

    Args:
        smaller: Arguments to add to a costly command, by the command.
        parsed_only: Commands `counterplay reproduce STUDY` that are parsed, and not run.
        as_typed: Whether each command gets a new process, and its default number of jobs.
    """

    def __init__(self, folder, smaller, parsed_only, as_typed):
        self.folder, self.smaller, self.parsed_only = folder, smaller, parsed_only
        self.as_typed, self.spawns, self.environment = as_typed, as_typed, dict(os.environ)

    def run(self, line):
        """What the command printed."""
        program, *arguments = shlex.split(f"{line} {self.smaller.get(line, '')}")
        if program == "pip":
            for package in (word for word in arguments if word.startswith("./")):
                self._install(package)
        if program != "counterplay":
            return ""
        if line in self.parsed_only:
            context = cli.commands.commands[arguments[0]].make_context(line, arguments[1:])
            for name in context.params["names"]:
                require("study", name, [row.name for row in registry.studies()])
            return ""
        command = cli.commands.commands.get(arguments[0], cli.commands)
        if "--jobs" in flags(command) and "--jobs" not in line and not self.as_typed:
            arguments += ["--jobs", "1"]
        with ExitStack() as stack:
            arguments = [part for word in arguments for part in _split_scheduler(word)]
            for place, word in enumerate(arguments[:-1]):
                if word == "--scheduler":
                    arguments[place + 1] = stack.enter_context(_local_cluster()).scheduler_address
            code, printed = (self._spawn if self.spawns else self._call)(arguments)
        if code:
            raise PageError(f"`{line}` ended with code {code}:\n{printed}")
        return printed

    def _call(self, arguments):
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
            code = cli.main(arguments)
        return code, errors.getvalue() + output.getvalue()

    def _spawn(self, arguments):
        command = [sys.executable, "-m", "counterplay", *arguments]
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        return done.returncode, done.stderr + done.stdout

    def _install(self, package):
        """Into a folder of the page's own, so that no other test sees it."""
        source, site = shutil.copytree(ROOT / package, self.folder / package), self.folder / "site"
        install = ["install", "--quiet", "--no-deps", "--target", site, source]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
        paths = filter(None, [str(site), self.environment.get("PYTHONPATH")])
        self.environment["PYTHONPATH"], self.spawns = os.pathsep.join(paths), True


def _split_scheduler(word):
    return word.split("=", 1) if word.startswith("--scheduler=") else [word]


def _local_cluster():
    from dask.distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(n_workers=1, threads_per_worker=1, **local)
