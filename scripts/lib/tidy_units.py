"""Chooses the translation units that clang-tidy must read to see the files named on standard input.

Usage: tidy_units.py BUILD_FOLDER. Names are separated by null characters, both ways. A file that several targets
compile is read once, and one that none compiles is an error.
"""

import json
import re
import sys
from pathlib import Path


def files_in(unit: Path) -> set[Path]:
    if unit.parent.name != "Unity":
        return {unit.resolve()}
    return {Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())}


def choose(build: Path, wanted: set[Path]) -> list[Path]:
    """The largest come first, so that parallel runs end together."""
    units = {Path(entry["file"]) for entry in json.loads((build / "compile_commands.json").read_text())}
    contents = {unit: files_in(unit) & wanted for unit in sorted(units)}
    chosen = []
    for unit in sorted(contents, key=lambda unit: -sum(file.stat().st_size for file in contents[unit])):
        if contents[unit] & wanted:
            chosen.append(unit)
            wanted = wanted - contents[unit]
    if wanted:
        sys.exit(f"no target compiles {', '.join(sorted(map(str, wanted)))}")
    return chosen


if __name__ == "__main__":
    names = {Path(name).resolve() for name in sys.stdin.read().split("\0") if name}
    print(*choose(Path(sys.argv[1]), names), sep="\0", end="")
