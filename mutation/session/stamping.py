"""Adds to a result what it is a result of, and how to replay its catches."""

import shlex
from dataclasses import replace
from pathlib import Path

from ..engine.trials import TrialRunner
from ..model.config import Config, relative
from ..model.result import Result
from ..model.shard import WHOLE, Shard
from ..model.suite import ReplayCommand, Suite
from ..project.recorded_config import public_settings
from ..project.stamps import suite_stamp
from ..ways import switch_of_entry
from .line_coverage import with_code
from .project import Project

_PASSCOV_REPLAY = ReplayCommand("passcov replay", "--config", "{mutant} {tests}")


def stamped(result: Result, trials: TrialRunner, project: Project, shard: Shard) -> Result:
    """Adds to a result all that is needed to read it elsewhere, and to tell whether it can be merged with another.

    That is the passes' source and coverage, the configuration, the command that replays a catch, the commit, the
    digests of untracked inputs, and the shard.
    """
    result = with_code(result, trials.known)
    result = with_configuration(result, trials.suite.config)
    return replace(
        result,
        replay=_replay_command(trials.suite),
        source=project.source,
        inputs=project.untracked_inputs(trials.suite, trials.baseline),
        shard=None if shard == WHOLE else (shard.number, shard.total),
    )


def with_configuration(result: Result, config: Config) -> Result:
    """The result with as much of the configuration as can be published, and with a digest of all of it."""
    return replace(result, configuration=public_settings(config), suite=suite_stamp(config))


def _replay_command(suite: Suite) -> str:
    """The shell command that replays a catch, with {mutant} and {tests} left to fill in."""
    command = _PASSCOV_REPLAY
    if suite.runner.replay_command and _runner_can_replay(suite):
        command = suite.runner.replay_command
    if file := _config_file(suite.config):
        return f"{command.program} {command.config_option} {shlex.quote(file)} {command.arguments}"
    return f"{command.program} {command.arguments}"


def _runner_can_replay(suite: Suite) -> bool:
    """Whether the test runner's own command line, with passcov's plugin, can switch every mutant and name every test.

    The plugin acts after the process has started, and after the tables of rules are made. So it cannot set a variable
    or a flag for the process, nor tell apart the items of a table that hold one function.
    """
    if not suite.collection.ids_are_arguments:
        return False
    if any(pass_.item and pass_.item.reference for pass_ in suite.catalog.passes):
        return False
    return all(switch_of_entry(spec).works_in_process for spec in suite.config.passes)


def _config_file(config: Config) -> str | None:
    """The path for a replay command's `--config`: from the project's root if it is inside, and else as it was given.

    None if the run had no such option.
    """
    if not config.file:
        return None
    from_root = relative(str((config.root / config.file).resolve()), config.root)
    return config.file if Path(from_root).is_absolute() else from_root
