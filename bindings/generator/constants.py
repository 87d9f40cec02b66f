"""Reads the table of constants, for one binary interface."""

from dataclasses import dataclass
from pathlib import Path

INTERFACES = ("mpich", "standard")  # in the order of the table's columns


@dataclass(frozen=True)
class Constant:
    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Section:
    role: str  # handles, errors or values
    c_type: str
    constants: list[Constant]


def read_constants(table: Path, interface: str) -> list[Section]:
    sections: list[Section] = []
    for line in table.read_text().splitlines():
        if line.startswith("["):
            role, _, c_type = line.strip("[]").partition(" ")
            sections.append(Section(role, c_type or "int", []))
        elif line and not line.startswith("#"):
            name, *values = line.split(maxsplit=len(INTERFACES) + 1)
            meaning = "".join(values[len(INTERFACES) :])
            if (value := values[INTERFACES.index(interface)]) != "-":
                sections[-1].constants.append(Constant(name, value, meaning))
    return sections
