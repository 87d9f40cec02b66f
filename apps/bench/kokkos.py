"""What a region of the Kokkos bridge costs, from kokkos_regions.cpp."""

import statistics
from collections import defaultdict
from pathlib import Path

from libraries import Library, output_of


def show(encore: Library, rounds: int, batch_ms: float) -> None:
    program = Path(encore.mpiexec).parents[1] / "bench" / "kokkos_regions"
    if not program.exists():
        print(f"\nThe Kokkos regions are left out: {program} is not built.")
        return
    figures: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(rounds):
        for name, value, unit in map(str.split, output_of([str(program), str(batch_ms / 4)]).splitlines()):
            figures[name, unit].append(float(value))
    print(f"\n{'Kokkos regions':40}{'median':>12}{'least':>12}{'most':>12}")
    for (name, unit), values in figures.items():
        label = f"{name.replace('_', ' ')} ({unit})"
        print(f"{label:40}{statistics.median(values):12.1f}{min(values):12.1f}{max(values):12.1f}")
