"""Ending all that a case has started."""

import contextlib
import ctypes
import signal

import psutil  # type: ignore[import-untyped]

GRACE = 5  # s, in which a launcher may end its ranks on other nodes
PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """A process whose parent has ended then stays among this one's descendants, where it can be found."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        descendants = psutil.Process().children(recursive=True)
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.send_signal(number)
        psutil.wait_procs(descendants, timeout=GRACE)
