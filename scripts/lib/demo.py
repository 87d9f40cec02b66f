"""Runs the heat example undisturbed and under fire, and compares the results. Usage: demo.py PREFIX"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RANKS = 4
KILLS = [(2, 5), (0, 15), (1, 25), (3, 25), (2, 35)]  # rank, epoch


@dataclass
class Run:
    checksum: str
    seconds: float
    faults: list[dict[str, Any]]


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}")


def run_heat(prefix: Path, options: list[str]) -> Run:
    """Runs one job and shows its output as it comes."""
    with tempfile.TemporaryDirectory(prefix="heat-") as folder:
        report = Path(folder) / "report.json"
        command = [f"{prefix}/bin/mpirun", "-n", str(RANKS), "--timeout", "300", "--report", str(report), *options]
        command += [f"{prefix}/examples/heat", folder]
        print(f"   $ {shlex.join(command)}", flush=True)
        checksum = ""
        start = time.monotonic()
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as job:
            for line in job.stdout or []:
                print(f"   {line}", end="", flush=True)
                if match := re.search(r"checksum (\w+)", line):
                    checksum = match[1]
        if job.returncode != 0 or not checksum:
            sys.exit(f"demo: the job gave no result (exit status {job.returncode})")
        return Run(checksum, time.monotonic() - start, json.loads(report.read_text())["faults"])


def show_recoveries(faults: list[dict[str, Any]]) -> None:
    print(f"   {'killed':10}{'signal':8}{'replaced':10}{'kept running':14}{'back to epoch':15}{'recovery':>10}")
    for fault in faults:
        kept = [rank for rank in range(RANKS) if rank not in fault["restarted"]]
        killed, replaced, survivors = (
            ", ".join(map(str, ranks)) or "-" for ranks in (fault["ranks"], fault["restarted"], kept)
        )
        print(
            f"   {killed:10}{fault['signal']:<8}{replaced:10}{survivors:14}{fault['epoch']:<15}"
            f"{fault['recovery_ms']:7.1f} ms"
        )


def main() -> None:
    prefix = Path(sys.argv[1])
    heading(f"1. The heat solver on {RANKS} ranks, with no fault")
    calm = run_heat(prefix, [])
    heading(f"2. The same again, while {len(KILLS)} SIGKILLs hit its ranks")
    stormy = run_heat(prefix, [word for rank, at in KILLS for word in ("--inject", f"kill:rank={rank},epoch={at}")])
    heading("3. The recoveries, by rank")
    show_recoveries(stormy.faults)
    heading("4. The checksums, over every bit of the final field")
    print(f"   with no fault  {calm.checksum}  ({calm.seconds:.2f} s)")
    print(f"   with faults    {stormy.checksum}  ({stormy.seconds:.2f} s)")
    if not stormy.faults:
        sys.exit("demo: FAILED: no fault happened")
    if stormy.checksum != calm.checksum:
        sys.exit("demo: FAILED: the checksums differ")
    heading(f"The checksums are equal after {len(stormy.faults)} recoveries.")


if __name__ == "__main__":
    main()
