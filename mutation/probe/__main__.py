"""A test process. Arguments: the runner, two descriptors, and the folders to remove if passcov is killed."""

import sys
from importlib import import_module

from .keeper import split_off_keeper
from .site.sitecustomize import collect_garbage_rarely


def main(runner: str, channel_descriptor: int, forks_descriptor: int, leftovers: list[str]) -> None:
    collect_garbage_rarely()
    split_off_keeper([channel_descriptor, forks_descriptor], leftovers)
    from ..catalog import Catalog
    from ..trials import FindPasses
    from .channel import Channel, ForkRequests
    from .loader import Loader
    from .worker import Worker, answer_with_catalog

    channel = Channel(channel_descriptor)
    # Imported before the first message comes, while another process is still finding the passes.
    suite = import_module(f".{runner}_suite", __package__) if runner else None
    request = channel.receive()
    if isinstance(request, FindPasses):
        Loader(Catalog(), frozenset(), request.code_cache).install()
        answer_with_catalog(channel, request, is_guess=True)
    assert suite
    suite.collect_and_serve(Worker(request, channel, ForkRequests(forks_descriptor)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
