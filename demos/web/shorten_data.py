"""usage: shorten_data.py FROM TO

Copies the first few samples of each gzipped IDX file in a folder.
"""

import gzip
import math
import struct
import sys
from pathlib import Path

SAMPLES = {"train": 2560, "t10k": 1000}


def shorten(source: Path, destination: Path) -> None:
    count = SAMPLES[source.name.split("-")[0]]
    with gzip.open(source) as file:
        magic = file.read(4)
        _, *sample = struct.unpack(f">{magic[3]}I", file.read(4 * magic[3]))
        values = file.read(count * math.prod(sample))
    header = magic + struct.pack(f">{magic[3]}I", count, *sample)
    destination.write_bytes(gzip.compress(header + values, mtime=0))


def main() -> None:
    source, destination = map(Path, sys.argv[1:])
    destination.mkdir(exist_ok=True)
    for file in source.glob("*.gz"):
        shorten(file, destination / file.name)


if __name__ == "__main__":
    main()
