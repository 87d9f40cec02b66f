"""Writes the names of the calls that ranks count, for mpirun to check --inject against. Usage: call_names.py HEADER"""

import sys
from pathlib import Path

from cpp_source import NOTICE
from generate import all_functions, write

if __name__ == "__main__":
    names = sorted(each.name for each in all_functions() if not each.own_result)
    rows = "".join(f'    "{name}",\n' for name in names)
    write(
        Path(sys.argv[1]),
        f"{NOTICE}#pragma once\n\n#include <array>\n#include <string_view>\n\nnamespace encore::mpirun {{\n\n"
        f"inline constexpr std::array<std::string_view, {len(names)}> call_names = {{\n{rows}}};\n\n"
        "}  // namespace encore::mpirun\n",
    )
