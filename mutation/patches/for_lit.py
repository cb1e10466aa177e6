"""Lets lit read its arguments and find its tests, and takes over where it would run them."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def run_main(
    arguments: Sequence[str],
    variables: Mapping[str, str],
    order: Callable[[Any], Any],
    run_tests: Callable[..., object],
    output_paths: Callable[[Any], tuple[str, str]],
    on_script: Callable[[list[Any]], object],
) -> None:
    """`variables` reach every test. `on_script` gets the list into which lit's shell puts a test's commands."""
    main, runner = import_module("lit.main"), import_module("lit.TestRunner")
    testing = import_module("lit.TestingConfig").TestingConfig
    defaults, run_script = testing.fromdefaults, runner.executeShCmd

    def with_variables(settings: Any) -> Any:
        config = defaults(settings)
        config.environment = {**variables, **config.environment}
        return config

    def run_and_keep_commands(script: Any, shell: Any, commands: list[Any], *rest: Any, **options: Any) -> Any:
        on_script(commands)
        return run_script(script, shell, commands, *rest, **options)

    testing.fromdefaults = staticmethod(with_variables)
    vars(runner).update(executeShCmd=run_and_keep_commands, getTempPaths=output_paths)
    # One order in every process, whatever the last run of lit recorded.
    vars(main).update(determine_order=lambda tests, _: tests.sort(key=order), run_tests=run_tests)
    sys.argv = ["lit", *arguments]
    main.main()


def read_from_copies(copies: Mapping[Any, str]) -> None:
    """For these tests lit and `%s` get the copy, which is alone in its folder. `%S` stays the test's own folder."""
    runner = import_module("lit.TestRunner")
    usual, folders = runner.getDefaultSubstitutions, {test: os.path.dirname(test.getSourcePath()) for test in copies}

    def substitutions(test: Any, *rest: Any, **options: Any) -> list[tuple[str, Any]]:
        return [
            (key, value.replace(os.path.dirname(copies[test]), folders[test]))
            if test in copies and isinstance(value, str) and copies[test] not in value
            else (key, value)
            for key, value in usual(test, *rest, **options)
        ]

    vars(runner).update(getDefaultSubstitutions=substitutions)
    for test, copy in copies.items():
        test.getSourcePath = copy.__str__


def run_test(test: Any, settings: Any) -> None:
    test.setResult(import_module("lit.worker")._execute(test, settings))
