"""The `lanewise` command."""

import os
import signal
import sys

from . import _core


def main() -> int:
    """Runs the command on this process's arguments, and gives its status."""
    # Python's own handling would wait for the native code to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _core.main([os.fsencode(argument) for argument in sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
