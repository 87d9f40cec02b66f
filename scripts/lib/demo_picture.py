"""Shows the heat solver's picture: in the terminal, and as a PNG file."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SHADES = " .:-=+*#%@"


@dataclass
class Picture:
    width: int
    height: int
    rgb: bytes  # three bytes to a pixel, row by row

    @staticmethod
    def from_ppm(path: Path) -> "Picture":
        data = path.read_bytes()
        header = re.match(rb"P6\n(\d+) (\d+)\n255\n", data)
        if not header or len(data) - header.end() != 3 * int(header[1]) * int(header[2]):
            raise ValueError(f"{path} is no whole PPM file")
        return Picture(int(header[1]), int(header[2]), data[header.end() :])

    def png(self) -> bytes:
        def chunk(kind: bytes, body: bytes) -> bytes:
            return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

        pitch = 3 * self.width
        rows = b"".join(b"\0" + self.rgb[start : start + pitch] for start in range(0, len(self.rgb), pitch))
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0)  # 8-bit RGB
        return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")

    def lines(self, columns: int, colour: bool) -> Iterator[str]:
        """A character is twice as tall as wide, so it stands for two samples."""

        def sample(row: int, column: int) -> bytes:
            y, x = (2 * row + 1) * self.height // (2 * columns), (2 * column + 1) * self.width // (2 * columns)
            start = 3 * (y * self.width + x)
            return self.rgb[start : start + 3]

        for row in range(0, columns - 1, 2):
            pairs = [(sample(row, column), sample(row + 1, column)) for column in range(columns)]
            if colour:
                yield "".join("\033[38;2;{};{};{};48;2;{};{};{}m▀".format(*a, *b) for a, b in pairs) + "\033[0m"
            else:
                yield "".join(SHADES[sum(a + b) * len(SHADES) // (6 * 256)] for a, b in pairs).rstrip()
