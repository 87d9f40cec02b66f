"""Holds a test network's namespaces. Its input closes when the test ends, however that happens. It then kills what
still runs in them, removes the test's folder and exits, and the kernel removes them."""

import contextlib
import os
import select
import shutil
import signal
import sys
from pathlib import Path

PATIENCE_S = 60


def identity(path):
    status = os.stat(path)
    return status.st_dev, status.st_ino


@contextlib.contextmanager
def members(namespaces):
    """Pidfds by pid of the other processes in these network namespaces, which the caller must keep alive."""
    found = {}
    with contextlib.ExitStack() as stack:
        for pid in sorted(int(name) for name in os.listdir("/proc") if name.isdigit()):
            with contextlib.suppress(ProcessLookupError, FileNotFoundError, PermissionError):
                if pid <= 1 or pid == os.getpid() or identity(f"/proc/{pid}/ns/net") not in namespaces:
                    continue
                pidfd = os.pidfd_open(pid)
                stack.callback(os.close, pidfd)
                if identity(f"/proc/{pid}/ns/net") in namespaces:  # so the pid had not come to mean another process
                    found[pid] = pidfd
        yield found


def send(pidfds, number):
    for pidfd in pidfds:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(pidfd, number)


def kill_members(namespaces):
    """All are stopped first, so that none sees another die. Returns how many there were."""
    killed = 0
    while True:
        with members(namespaces) as found:
            if not found:
                return killed
            send(found.values(), signal.SIGSTOP)
            send(found.values(), signal.SIGKILL)
            for pidfd in found.values():
                ending = select.poll()
                ending.register(pidfd, select.POLLIN)
                if not ending.poll(PATIENCE_S * 1000):
                    raise TimeoutError("a killed process did not end")
            killed += len(found)


def keep(folder):
    import jobs  # noqa: F401 (it supplies pidfd_open where Python has none)

    # The only namespaces that it can see here are those that its test makes.
    if not os.path.ismount("/run") or os.listdir("/run"):
        sys.exit("the keeper needs an empty /run of its own")
    print(os.getpid(), flush=True)
    sys.stdin.read()
    kill_members({identity(path) for path in Path("/run/netns").glob("*")})
    shutil.rmtree(folder)


if __name__ == "__main__":
    keep(sys.argv[1])
