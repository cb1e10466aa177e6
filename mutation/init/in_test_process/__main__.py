"""Starts the process. Arguments: the descriptor of its line to `init`, and the folders to remove if that is killed."""

import os
import sys

from ...worker.reaper import split_off_reaper


def main(descriptor: int, folders_to_remove: list[str]) -> None:
    """Runs pytest with the plugin that answers `init`. The process ends unasked only if pytest cannot start.

    `descriptor` is that of the line to `init`, and the reaper removes `folders_to_remove` if `init` is killed.
    """
    split_off_reaper([descriptor], folders_to_remove)
    # The reaper has no use for the rest, so that is imported only now.
    from multiprocessing.connection import Connection

    import pytest

    from .plugin import WatchingPlugin

    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    start = connection.recv()
    sys.argv = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py"), *start.arguments]
    pytest.main(list(start.arguments), plugins=[WatchingPlugin(connection, start, os.environ["TMPDIR"])])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
