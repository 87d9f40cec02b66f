"""Writes mpi.h."""

from pathlib import Path

from constants import Constant, Section
from functions import Function

TITLES = {"mpich": "MPICH's binary interface", "standard": "the binary interface of the MPI 5 standard"}


def _definition(constant: Constant, c_type: str) -> str:
    if c_type != "int":
        return f"#define {constant.name} (({c_type}){constant.value})"
    value = f"({constant.value})" if constant.value.startswith("-") else constant.value
    return f"#define {constant.name} {value}"


def _prototype(function: Function, prefix: str) -> str:
    parameters = ", ".join(parameter.kind.declaration.format(c=parameter.name) for parameter in function.parameters)
    return f"{function.own_result or 'int'} {prefix}{function.name}({parameters or 'void'});"


def c_header(templates: Path, interface: str, sections: list[Section], functions: list[Function]) -> str:
    parts = {
        "INTERFACE": TITLES[interface],
        "TYPES": (templates / f"{interface}_types.h.in").read_text(),
        "CONSTANTS": "\n\n".join(
            "\n".join(_definition(constant, section.c_type) for constant in section.constants) for section in sections
        ),
        "FUNCTIONS": "\n\n".join(
            "\n".join(_prototype(function, prefix) for function in functions) for prefix in ("", "P")
        ),
    }
    header = (templates / "mpi.h.in").read_text()
    for name, part in parts.items():
        header = header.replace(f"@{name}@", part)
    return header
