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
    """Runs lit with these command-line `arguments`, and calls `run_tests` in place of lit's own function of that name.

    `variables` reach every test. `order` is the key by which the tests are sorted. `output_paths` gives a test's
    temporary folder and the stem of its `%t`. `on_script` gets the list into which lit's shell puts a test's commands.
    """
    main = import_module("lit.main")
    runner = import_module("lit.TestRunner")
    testing_config = import_module("lit.TestingConfig").TestingConfig
    default_config = testing_config.fromdefaults
    run_script = runner.executeShCmd

    def config_with_variables(settings: Any) -> Any:
        config = default_config(settings)
        config.environment = {**variables, **config.environment}
        return config

    def run_and_keep_commands(script: Any, shell: Any, commands: list[Any], *rest: Any, **options: Any) -> Any:
        on_script(commands)
        return run_script(script, shell, commands, *rest, **options)

    testing_config.fromdefaults = staticmethod(config_with_variables)
    vars(runner).update(executeShCmd=run_and_keep_commands, getTempPaths=output_paths)
    # One order in every process, whatever the last run of lit recorded.
    vars(main).update(determine_order=lambda tests, _: tests.sort(key=order), run_tests=run_tests)
    sys.argv = ["lit", *arguments]
    main.main()


def read_from_copies(copies: Mapping[Any, str]) -> None:
    """Has lit run each of these tests from a copy that `suggest` has edited, so that the user's file stays as it is.

    `copies` maps lit's `Test` objects to the copies' paths, each alone in its folder. lit and `%s` get the copy. `%S`
    and the like stay the test's own folder, where its other inputs are.
    """
    runner = import_module("lit.TestRunner")
    usual = runner.getDefaultSubstitutions
    own_folders = {test: os.path.dirname(test.getSourcePath()) for test in copies}

    def in_own_folder(test: Any, value: Any) -> Any:
        """The value of a substitution, with the test's own folder for the copy's unless it names the copy itself."""
        if test not in copies or not isinstance(value, str) or copies[test] in value:
            return value
        return value.replace(os.path.dirname(copies[test]), own_folders[test])

    def substitutions(test: Any, *rest: Any, **options: Any) -> list[tuple[str, Any]]:
        pairs = usual(test, *rest, **options)
        return [(key, in_own_folder(test, value)) for key, value in pairs]

    vars(runner).update(getDefaultSubstitutions=substitutions)
    for test, copy in copies.items():
        test.getSourcePath = copy.__str__  # a function that gives the copy's path


def run_test(test: Any, settings: Any) -> None:
    """Runs one test in this process, as a worker of lit would, and leaves its result on it."""
    test.setResult(import_module("lit.worker")._execute(test, settings))
