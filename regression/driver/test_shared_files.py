"""What a parallel file system sees of a dump, and paths that MPI-IO would misread."""

import ctypes
import os
import struct

import numpy as np
import pytest

import probe

CREATED, DELETED = 0x100, 0x200  # inotify's events


def events_in(folder, action):
    """The (event, name) of each file that is created or deleted there during `action`."""
    library = ctypes.CDLL(None)
    watcher = library.inotify_init1(os.O_NONBLOCK)
    if watcher < 0 or library.inotify_add_watch(watcher, bytes(folder), CREATED | DELETED) < 0:
        pytest.skip("folders cannot be watched here")
    action()
    data, events = os.read(watcher, 1 << 16), []
    os.close(watcher)
    while data:
        _, event, _, length = struct.unpack_from("iIII", data)
        events.append((event, data[16 : 16 + length].rstrip(b"\0").decode()))
        data = data[16 + length :]
    return events


def test_mpi_io_creates_the_dump_and_nothing_else(tmp_path):
    """Lustre takes hints on striping only for a new file, and is slow to create one for each rank."""
    (tmp_path / "diags/diag").mkdir(parents=True)
    events = events_in(tmp_path / "diags/diag", lambda: probe.run("max_step=0", folder=tmp_path, ranks=3))
    draft = "openpmd_000000.h5.part"
    ours = [(event, name) for event, name in events if not name.startswith((".rapidity-", "paraview"))]
    assert ours == [(CREATED, draft), (DELETED, draft), (CREATED, draft)]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_colon_in_a_path(ranks):
    result = probe.run("folder=diags/2027-01-01T12:30", ranks=ranks)
    np.testing.assert_array_equal(
        result.last_dump("2027-01-01T12:30").fields["rho"], probe.expected_field(20)
    )
