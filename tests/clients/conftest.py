import fcntl
import os
import socket
import struct

import pytest

from .agents import AGENTS
from .desk import Desk

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def pytest_collection_modifyitems(items):
    chosen = os.environ.get("CLIENT_NAMES", "").split()
    items[:] = [item for item in items if not chosen or item.callspec.params.get("desk", "examples") in chosen]


@pytest.fixture(autouse=True, scope="session")
def loopback_alone():
    with open("/proc/net/route") as routes:
        if routes.readlines()[1:] or "CLIENT_PACKAGES" not in os.environ:
            pytest.exit("These tests start agents, so they run only without a network. Use: bash .ci/clients", 2)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@pytest.fixture(params=AGENTS)
def desk(request, tmp_path):
    return Desk(tmp_path, AGENTS[request.param])
