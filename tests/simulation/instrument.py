"""Writes the copies of the real code that the simulator runs. Usage: instrument.py ROOT OUTPUT FILE...

In the copies, shared words are those of shared.hpp with no padding between them, one Recovery can be compared with
another, and each bug of bugs.py can be switched on.
"""

import re
import sys
from pathlib import Path

from bugs import BUGS

RECOVERY_STATE = ["runtime/protocol/attempts.hpp", "runtime/protocol/ending.hpp", "runtime/protocol/recovery.hpp"]
TYPE_HEAD = re.compile(r"^ *(?:struct|class) (\w+) \{$", re.MULTILINE)
# clang-tidy 14 takes the zero that an ordering is compared with for a pointer.
COMPARISON = r"\g<0> friend std::strong_ordering operator<=>(const \1&, const \1&) = default;  // NOLINT(*-nullptr)"
PREAMBLE = '#include <compare>\n#include "seeded_bugs.hpp"\n#include "tests/simulation/shared.hpp"\n'


def replace_once(texts, file, old, new):
    if (count := texts[file].count(old)) != 1:
        sys.exit(f"{file} has `{old}` {count} times, not once; bring {Path(__file__).parent} up to date")
    texts[file] = texts[file].replace(old, new)


def instrument(texts):
    for index, bug in enumerate(BUGS):
        is_on = f"simulation::seeded_bug == {index}"
        if bug.right.endswith(";"):
            replace_once(texts, bug.file, bug.right, f"if ({is_on}) {{ {bug.wrong} }} else {{ {bug.right} }}")
        else:
            replace_once(texts, bug.file, bug.right, f"({is_on} ? ({bug.wrong}) : ({bug.right}))")
    replace_once(texts, "runtime/store/catalog.hpp", "std::uint64_t bytes;", "std::atomic<std::uint64_t> bytes;")
    for file in RECOVERY_STATE:
        texts[file] = TYPE_HEAD.sub(COMPARISON, texts[file])
    for file, text in texts.items():
        body = text.replace("std::atomic<", "simulation::Shared<").replace("alignas(isolation_bytes)", "")
        texts[file] = PREAMBLE + body.replace("isolation_bytes", "sizeof(simulation::Word)")


def list_bugs():
    names = ", ".join(f'"{bug.name}"' for bug in BUGS)
    return f"""#pragma once
#include <array>
#include <string_view>
namespace encore::simulation {{
inline constexpr std::array<std::string_view, {len(BUGS)}> bug_names = {{{names}}};
inline int seeded_bug = -1;
}}
"""


def main(root, output, *files):
    texts = {file: Path(root, file).read_text() for file in files}
    instrument(texts)
    for file, text in (texts | {"seeded_bugs.hpp": list_bugs()}).items():
        Path(output, file).parent.mkdir(parents=True, exist_ok=True)
        Path(output, file).write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
