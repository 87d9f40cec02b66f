"""Runs the heat example undisturbed and under fire, and compares the results. Usage: demo.py PREFIX"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from demo_picture import Picture

RANKS = 4
KILLS = [(2, 5), (0, 15), (1, 25), (3, 25), (2, 35)]  # rank, epoch
PICTURE_COLUMNS = 56


@dataclass
class Run:
    checksum: str
    seconds: float
    faults: list[dict[str, Any]]
    picture: Optional[Picture]


def has_colours() -> bool:
    return sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if has_colours() else f"\n{text}")


def run_heat(prefix: Path, with_kokkos: bool, options: list[str]) -> Run:
    """Runs one job and shows its output as it comes."""
    with tempfile.TemporaryDirectory(prefix="heat-") as folder:
        report, picture = Path(folder) / "report.json", Path(folder) / "plate.ppm"
        command = [f"{prefix}/bin/mpirun", "-n", str(RANKS), "--timeout", "300", "--report", str(report), *options]
        if with_kokkos:
            command += [f"{prefix}/examples/kokkos_heat", "--picture", str(picture)]
        else:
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
        seconds = time.monotonic() - start
        faults = json.loads(report.read_text())["faults"]
        return Run(checksum, seconds, faults, Picture.from_ppm(picture) if with_kokkos else None)


def show_picture(picture: Picture, png: Path) -> None:
    for line in picture.lines(PICTURE_COLUMNS, colour=has_colours() and sys.stdout.encoding.lower() == "utf-8"):
        print(f"   {line}".rstrip())
    png.write_bytes(picture.png())
    print(f"   In full size: {png}")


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
    with_kokkos = (prefix / "examples" / "kokkos_heat").exists()
    if not with_kokkos:
        print("Kokkos was not found (see Kokkos_ROOT), so this is the solver in C, which draws no picture.")
    heading(f"1. The {'Kokkos ' * with_kokkos}heat solver on {RANKS} ranks, with no fault")
    calm = run_heat(prefix, with_kokkos, [])
    heading(f"2. The same again, while {len(KILLS)} SIGKILLs hit its ranks")
    kills = [word for rank, at in KILLS for word in ("--inject", f"kill:rank={rank},epoch={at}")]
    stormy = run_heat(prefix, with_kokkos, kills)
    if stormy.picture:
        heading("   The plate that it ends with, and the trail of the torch that crossed it")
        show_picture(stormy.picture, prefix / "heat.png")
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
