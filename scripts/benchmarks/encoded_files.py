"""The size of encoded files beside xz and pcodec, and the time that large ones take.

python scripts/benchmarks/encoded_files.py sizes
python scripts/benchmarks/encoded_files.py speed
"""

import argparse
import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import shortlaw
from shortlaw.data.writing import csv_lines


def xz_bytes(data, cells, form):
    """The better of the text and the narrowest integers."""
    text = "\n".join(list(csv_lines(data))[1:]).encode()
    shifted = cells - cells.min()
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 9 | lzma.PRESET_EXTREME, "dict_size": 1 << 20}]
    forms = text, shifted.astype(np.min_scalar_type(shifted.max())).tobytes()
    return min(len(lzma.compress(content, form, filters=filters)) for content in forms)


def pcodec_bytes(values, cells):
    """The best of floats and of integers in each width, at the usual and the highest level."""
    from pcodec import ChunkConfig, standalone

    widths = [kind for kind in (np.int16, np.int32, np.int64) if abs(cells).max() <= np.iinfo(kind).max]
    forms = [values, *map(cells.astype, widths)]
    return min(
        len(standalone.simple_compress(form, ChunkConfig(compression_level=level)))
        for form in forms
        for level in (8, 12)
    )


def sizes(effort):
    from real_columns import STANDARD

    print(
        "| column | rows | total_bits / 8 | shortlaw | xz | bare xz stream | pcodec |\n" + "| --- " * 7 + "|"
    )
    for name, column in STANDARD.items():
        data = shortlaw.observe(np.concatenate(column.halves()), resolution=column.resolution)
        result = shortlaw.discover(data, effort=effort, workers=1)
        content = shortlaw.encode(data, result.program)
        decoded = shortlaw.decode(content)
        assert np.array_equal(decoded.data.rows.places, data.rows.places) and decoded.data == data
        cells, values = np.array(data.cells)[data.rows.places], np.array(decoded.values, float)
        xz = (xz_bytes(data, cells, form) for form in (lzma.FORMAT_XZ, lzma.FORMAT_RAW))
        figures = len(content), *xz, pcodec_bytes(values, cells)
        print(
            f"| {name} | {data.n:,} | {result.total_bits / 8:,.1f} |",
            *(f"{x:,} |" for x in figures),
            flush=True,
        )


def cpu_seconds(*arguments):
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", "shortlaw", *map(str, arguments)], check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def speed():
    rng = np.random.default_rng(0)
    draws, bases = rng.normal(size=10**6), "".join(rng.choice(list("ACGT"), 10**6))
    chain = "if past(1) == 0 then categorical(1, 2, 2, 1) else anything"
    cases = [
        ("A million draws, 2 decimals", "\n".join(f"{x:.2f}" for x in draws), "normal(0, 1)", []),
        ("A million draws, 9 decimals", "\n".join(f"{x:.9f}" for x in draws), "normal(0, 1)", []),
        ("A million symbols", bases, chain, ["--symbols"]),
        ("30,000 symbols", bases[:30_000], "kt(2)", ["--symbols"]),
        ("30,000 symbols", bases[:30_000], "ctw(10)", ["--symbols"]),
        (
            "10,000 steps, 2 decimals",
            "\n".join(f"{x:.2f}" for x in draws[: 10**4].cumsum()),
            "normal(past(1), 1)",
            ["--ordered"],
        ),
    ]
    print("| data | program | encode | decode |\n" + "| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        source, encoded = Path(folder, "data"), Path(folder, "encoded")
        for name, text, program, options in cases:
            source.write_text(text)
            there = cpu_seconds("encode", source, *options, "--program", program, "-o", encoded)
            print(
                f"| {name} | `{program}` | {there:.1f} s | {cpu_seconds('decode', encoded):.1f} s |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["sizes", "speed"])
    parser.add_argument("--effort", type=float, default=1.0)
    options = parser.parse_args()
    sizes(options.effort) if options.measure == "sizes" else speed()
