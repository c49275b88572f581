"""Coverage-guided fuzzing of what reads users' input. It needs `pip install atheris`.

python scripts/fuzz.py program -max_total_time=120

Anything but an InputError is a fault, and so is a broken round trip. The other options go to libFuzzer,
which saves the input of a fault in the current folder.
"""

import contextlib
import json
import random
import re
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shortlaw"]):
    from shortlaw.api.encoding import decode
    from shortlaw.api.programs import Program
    from shortlaw.api.runs import Run
    from shortlaw.coding.bits import BitReader, CodeError
    from shortlaw.data.files import read_observations
    from shortlaw.data.values import observe
    from shortlaw.data.writing import csv_lines
    from shortlaw.errors import InputError
    from shortlaw.language import codec
    from shortlaw.language.names import writable
    from shortlaw.language.needs import input_count
    from shortlaw.report.runs import run_text
    from shortlaw.search.problem import Problem
    from shortlaw.store import runs
    from shortlaw.store.header import unpacked
    from shortlaw.store.places import restored

ROOT = Path(__file__).parent.parent
FOLDER = tempfile.TemporaryDirectory()
SCRATCH = Path(FOLDER.name, "input")
FIXTURES = ROOT / "tests/store/fixtures"
RUNS = [path.read_text("utf-8") for path in sorted(FIXTURES.glob("run-*.json"))]
DRAWS = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9]
TABLE_OPTIONS = [
    {},
    {"column": "x"},
    {"column": "2", "ordered": True},
    {"given": "a"},
    {"count": "n"},
    {"column": "x", "censored": "n"},
    {"symbols": True},
    {"header": True, "decimal": "comma"},
]


def sources():
    laws = [path.read_text("utf-8") for path in sorted(ROOT.glob("programs/*.law"))]
    laws += re.findall(r"```law\n(.*?)```", (ROOT / "docs/language.md").read_text("utf-8"), re.S)
    short = [re.sub(r"#.*\n", "", law).strip() for law in laws]
    return [law for law in short if len(law) < 300] + ["normal(`a b` * past(2) + t, x)", "digit(pi * 2^t)"]


def check_round_trips(program):
    again = Program.of(str(program), writable(program.inputs, input_count(program.term)))
    assert again.codeword == program.codeword == "".join(part.codeword for part in program.parts)
    assert Program.from_codeword(program.codeword) == program


def program(data):
    text = data.decode(errors="surrogateescape")
    with contextlib.suppress(InputError):
        parsed = Program.with_any_inputs(text + " ")  # The space keeps it from naming a .law file.
        with must_work():
            check_round_trips(parsed)


def codeword(data):
    """Nearly any bits start with a program, so this reaches the parser with texts that it must accept."""
    bits = "".join(f"{byte:08b}" for byte in data)
    with contextlib.suppress(CodeError, InputError):
        term = codec.read(BitReader(bits))
        parsed = Program.from_codeword(codec.encode(term))
        with must_work():
            check_round_trips(parsed)


def encoded(data):
    """With a right checksum, or nothing past it would run."""
    content = data + zlib.crc32(data).to_bytes(4)
    with contextlib.suppress(InputError):
        if unpacked(content)[0].n <= 300:  # A few bytes can honestly hold millions of rows, which take time.
            decoded = decode(content, {"x": [1, 2, 3]}, steps=5000)
            assert len(list(csv_lines(decoded.data))) == decoded.data.n + 1
            str(decoded.program)


def run(data):
    """Changes a few values of a run file, and mends its checksum."""
    source = atheris.FuzzedDataProvider(data)
    content = json.loads(source.PickValueInList(RUNS))
    for _ in range(source.ConsumeIntInRange(1, 3)):
        alter(content, source)
    content["checksum"] = runs._checksum(content)
    SCRATCH.write_text(json.dumps(content))
    with contextlib.suppress(InputError):
        stored = Run.read(SCRATCH)
        json.dumps(stored.to_json(), allow_nan=False)
        assert run_text(stored).replace("\n", "").isprintable()
        with contextlib.suppress(ValueError):
            restored(content["place"]["nodes"], Problem(observe(DRAWS)))


def run_seeds():
    """The stored runs hold no place of a search, so a fresh one joins them."""
    # In another process, since numba cannot compile instrumented code.
    command = [sys.executable, "-m", "shortlaw", "discover", "-", "--effort", "0.02", "--out", SCRATCH]
    subprocess.run(command, input=str(DRAWS), text=True, check=True, stdout=subprocess.DEVNULL)
    RUNS.append(SCRATCH.read_text("utf-8"))
    return [random.Random(seed).randbytes(60) for seed in range(100)]


def alter(value, source):
    while True:
        key = source.PickValueInList(list(value) if isinstance(value, dict) else list(range(len(value))))
        if not (isinstance(value[key], dict | list) and value[key] and source.ConsumeIntInRange(0, 7)):
            break
        value = value[key]
    text, whole = source.ConsumeUnicode(source.ConsumeIntInRange(0, 8)), source.ConsumeInt(2)
    bits = f"{source.ConsumeUInt(4):b}"
    value[key] = source.PickValueInList(
        [text, whole, bits, whole / 7, 1e308, -(10**299), None, True, [], {}, [whole]]
    )


def table(data):
    SCRATCH.write_bytes(data[1:])
    with contextlib.suppress(InputError):
        first = read_observations(SCRATCH, **TABLE_OPTIONS[sum(data[:1]) % len(TABLE_OPTIONS)])
        if first.labels and first.n < 1000:
            SCRATCH.write_bytes("".join(line + "\n" for line in csv_lines(first)).encode())
            with must_work():
                again = read_observations(SCRATCH)
            assert (again.labels, again.counts) == (first.labels, first.counts)


def table_seeds():
    tables = [
        'a,x,n\nu,1.5,1\n"v w",-2,0\nTotal,3,1\n',
        "# t\n\na  x\nb  1,5\nc  2\n",
        "x\nH\nT\nH\n",
        ">s\nAC",
    ]
    return [bytes([option]) + text.encode() for text in tables for option in range(len(TABLE_OPTIONS))]


@contextlib.contextmanager
def must_work():
    try:
        yield
    except InputError as error:
        raise AssertionError("What shortlaw wrote itself was refused.") from error


TARGETS = {
    "program": (program, lambda: [source.encode() for source in sources()]),
    "codeword": (codeword, list),
    "encoded": (encoded, lambda: [path.read_bytes()[:-4] for path in sorted(FIXTURES.glob("*.slaw"))]),
    "run": (run, run_seeds),
    "table": (table, table_seeds),
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"Name a target: {', '.join(TARGETS)}.")
    target, seeds = TARGETS[sys.argv[1]]
    corpus = Path(FOLDER.name, "corpus")
    corpus.mkdir()
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)
    atheris.Setup([sys.argv[0], str(corpus), "-timeout=20", *sys.argv[2:]], target)
    atheris.Fuzz()
