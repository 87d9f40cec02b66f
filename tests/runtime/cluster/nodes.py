"""Jobs on several nodes of this machine, which are told apart by their loopback addresses."""

import sys
from pathlib import Path

for folder in ("disk", "faults", "mpirun"):
    sys.path.append(str(Path(__file__).parents[2] / "apps" / folder))

A, B, C, D, E = (f"127.0.0.{number}" for number in range(2, 7))

# Runs an agent right here, whatever its host.
HERE = ["--launch-agent", "sh -c 'exec \"$@\"'"]


def on(*hosts):
    return ["--host", ",".join(hosts)]


def status_of(pid, field):
    return Path(f"/proc/{pid}/status").read_text().split(f"{field}:\t")[1].split()[0]
