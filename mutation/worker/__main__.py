"""A test process. Arguments: the runner's driver, two descriptors, and the folders to remove if passcov is killed."""

import sys
from importlib import import_module

from ..instrument.site.sitecustomize import collect_garbage_rarely
from .reaper import split_off_reaper


def main(driver: str, channel_descriptor: int, forks_descriptor: int, leftovers: list[str]) -> None:
    """Runs a test process: it collects the tests and runs trials, or only finds the passes, as passcov asks.

    `driver` names the module that drives the test runner, and is empty for a process that only finds passes. The
    descriptors are the lines for passcov's messages and for its requests to fork. `leftovers` are the folders to remove
    if passcov is killed.
    """
    collect_garbage_rarely()
    split_off_reaper([channel_descriptor, forks_descriptor], leftovers)
    # The reaper has no use for the rest, so that is imported only now.
    from ..instrument.import_hook import ImportHook
    from ..instrument.old_version import go_back_to
    from ..model.catalog import Catalog
    from ..patches.for_importlib import importing_by
    from ..protocol.messages import FindPasses
    from .channel import Channel, ForkRequests
    from .find_passes import answer_with_catalog
    from .loop import Worker

    channel = Channel(channel_descriptor)
    # Imported before the first message comes, while another process is still finding the passes.
    runner = import_module(driver) if driver else None
    request = channel.receive()
    if request.config.old:
        go_back_to(request.config.old)
    if isinstance(request, FindPasses):
        without_probes = ImportHook(Catalog(), changed_files=frozenset(), cache=request.code_cache)
        with importing_by(without_probes.code_for):
            answer_with_catalog(channel, request, is_guess=True)
    assert runner
    runner.collect_and_serve(Worker(request, channel, ForkRequests(forks_descriptor)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
