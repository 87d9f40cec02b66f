"""The manual's table of settings is the one in the code."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Settings(unittest.TestCase):
    def test_the_manual_lists_each_setting_in_the_words_of_the_table(self):
        source = (ROOT / "support" / "settings.hpp").read_text()
        declared = {}
        for body in re.findall(r"constexpr Setting \w+\{(.*?)\};", source, re.DOTALL):
            name, *meaning = re.findall(r'"([^"]*)"', body)
            declared[name] = "".join(meaning)
        manual = (ROOT / "docs" / "mpi.md").read_text()
        self.assertIn("ENCORE_WAIT", declared)
        self.assertEqual(dict(re.findall(r"(?m)^\| `(ENCORE_\w+)` \| (.*) \|$", manual)), declared)


if __name__ == "__main__":
    unittest.main()
