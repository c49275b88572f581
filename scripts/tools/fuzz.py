"""Coverage-guided fuzzing of what reads users' input. It needs `pip install atheris`.

python scripts/tools/fuzz.py program -max_total_time=120

Anything but an InputError is a fault, and so is a broken round trip. The other options go to libFuzzer,
which saves the input of a fault in the current folder.
"""

import contextlib
import json
import math
import random
import re
import sys
import tempfile
import zlib
from pathlib import Path

import atheris
import numpy as np

ROOT = Path(__file__).parents[2]
KERNELS = [
    ".".join(path.relative_to(ROOT / "engine").with_suffix("").parts)
    for path in ROOT.glob("engine/**/*.py")
    if {"fast", "ops", "families", "recursions"} & {path.parent.name, path.stem}
    or re.search(r"jit import (?!is_)", path.read_text("utf-8"))
]
"""numba cannot compile instrumented code."""

with atheris.instrument_imports(include=["shortlaw"], exclude=KERNELS):
    from shortlaw.api.discovery import discover
    from shortlaw.api.encoding import decode, encode
    from shortlaw.api.joint.programs import JointProgram
    from shortlaw.api.programs import Program
    from shortlaw.api.runs import Run
    from shortlaw.api.scoring import score
    from shortlaw.coding.bits import BitReader, CodeError
    from shortlaw.data.files import read_observations
    from shortlaw.data.values import observe
    from shortlaw.data.writing import csv_lines
    from shortlaw.errors import InputError
    from shortlaw.language import codec
    from shortlaw.language import joint as joints
    from shortlaw.language.names import writable
    from shortlaw.language.needs import input_count
    from shortlaw.report.runs import run_text
    from shortlaw.search.problem import Problem
    from shortlaw.search.state import State
    from shortlaw.store import runs
    from shortlaw.store.header import unpacked
    from shortlaw.store.places import restored

FOLDER = tempfile.TemporaryDirectory()
SCRATCH = Path(FOLDER.name, "input")
FIXTURES = ROOT / "tests/store/fixtures"
RUNS = [path.read_text("utf-8") for path in sorted(FIXTURES.glob("run-*.json"))]
STEPS = 5000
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
DATE_OPTIONS = [
    {"time": "when"},
    {"given": "when"},
    {"ordered": True},
    *({"time": "when", "dates": order} for order in ("dmy", "mdy", "ymd")),
]
INPUTS = {"x": [0.5, 2, -1, 3, None, 2, 0, 4, 1, 2], "g": list("abcabcaabc")}
SERIES = [
    observe([*values, None, None], given=INPUTS, ordered=True)
    for values in ([3, 1, 4, None, 5, 9, 2, 6], [0.3, -1.2, 0.4, 0.1, 2.5, None, 0, 1], list("uvuwuuvw"))
]
FORMS = {
    "S": "1/2; 0.1; 0.9; 0; 1; 1/3",
    "N": """S; 2; 3; -1; pi; x; t; past(1); past(2); (g == "b"); otherwise(x, N); missing(x); level(S);
        (N + N); (N * N); (N / N); (N % N); sigmoid(N); tanh(N); exp(N); max(N, N); gcd(N, N); at(N);
        linear(N + 0.3 * x + 2 * t); linear(1 - 0.25 * sin(N) + 12 * abs(N)); by(N, N, N, N);
        by(g, "a": N, "b": N, "c": N); sum(k <= N, k * N); sum(k | N, k); count(k <= N, k % 2 == N);
        product(k <= N, N); first(k > N, k % 3 == N); iterate(v = N, k <= N, v + N);
        state(v = N, v / 2 + N)""",
    "L": """normal(0, 2); normal(N, 1); poisson(N); student(3, N, 2); exactly(N); anything; softmax(N, N, N);
        softmax(0, N); bernoulli(sigmoid(N)); mix(S, L, L); (N + L); (2 * L); exp(L); round(L, 2); walk(L);
        (if N < N then L else L); smooth(S, L); season(3, S, 2, L); ar(S, L); ma(S, L); arma(S, S, L);
        garch(1, 0.1, S, L); hidden(L, S, L, S); clip(L, 0, 9); kt(1); some(normal)""",
}
"""The ways to write a share, a number and a law. The first of each holds no other."""


def sources():
    laws = [path.read_text("utf-8") for path in sorted(ROOT.glob("programs/*.law"))]
    laws += re.findall(r"```law\n(.*?)```", (ROOT / "docs/language.md").read_text("utf-8"), re.S)
    short = [re.sub(r"#.*\n", "", law).strip() for law in laws]
    short += [written(atheris.FuzzedDataProvider(seed), "L") for seed in random_seeds()]
    return [law for law in short if len(law) < 300] + ["normal(`a b` * past(2) + t, x)", "digit(pi * 2^t)"]


def random_seeds():
    return [random.Random(seed).randbytes(60) for seed in range(100)]


def written(source, kind, depth=0):
    forms = FORMS[kind].split(";")
    form = source.PickValueInList(forms if depth < 3 else forms[:1]).strip()
    return re.sub(r"\b[SNL]\b", lambda part: written(source, part[0], depth + 1), form)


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


def codeword_seeds():
    for text in sources():
        with contextlib.suppress(InputError):
            yield np.packbits([*map(int, Program.with_any_inputs(text).codeword)]).tobytes()


def law(data):
    """On a short series with gaps, floats must enclose the exact bits, and decoding must undo encoding."""
    source = atheris.FuzzedDataProvider(data)
    series, text = source.PickValueInList(SERIES), written(source, "L")
    with contextlib.suppress(InputError):
        scored = score(text, series, steps=STEPS)
        low, high, _ = Problem(series).enclose(scored.program.term)
        if scored.data_bits is not None:
            assert low - 1e-6 <= scored.data_bits <= high + 1e-6, text
            if scored.data_bits < 1000:
                content = encode(series, text, steps=STEPS)
                with must_work():
                    assert [*csv_lines(decode(content, INPUTS).data)] == [*csv_lines(series)], text
            str(scored.predict({"x": 1, "g": "a"}))
            json.dumps(scored.forecast().to_json(), allow_nan=False)


def encoded_seeds():
    contents = [
        path.read_bytes() for path in sorted(FIXTURES.rglob("*.slaw")) if path.parent.name != "tables"
    ]
    for number, text in enumerate(sources()):
        with contextlib.suppress(InputError):
            contents.append(encode(SERIES[number % len(SERIES)], text, steps=STEPS))
    return [content[:-4] for content in contents]


def encoded(data):
    """With a right checksum, or nothing past it would run."""
    content = data + zlib.crc32(data).to_bytes(4)
    with contextlib.suppress(InputError):
        header, _ = unpacked(content)
        span = header.n + sum(size for _, size in header.gaps)
        if span <= 300:  # A few bytes can honestly hold millions of rows, which take time.
            decoded = decode(content, INPUTS, steps=STEPS)
            assert len(list(csv_lines(decoded.data))) == span + 1
            str(decoded.program)


def altered_run(data):
    """Changes a few values of a run file, and mends its checksum."""
    source = atheris.FuzzedDataProvider(data)
    content = json.loads(source.PickValueInList(RUNS))
    for _ in range(source.ConsumeIntInRange(1, 3)):
        alter(content, source)
    content["checksum"] = runs._checksum(content)
    SCRATCH.write_text(json.dumps(content))
    return Run.read(SCRATCH)


def run(data):
    with contextlib.suppress(InputError):
        stored = altered_run(data)
        json.dumps(stored.to_json(), allow_nan=False)
        assert run_text(stored).replace("\n", "").isprintable()
        with contextlib.suppress(InputError):
            str(stored.predict(INPUTS if stored.data["inputs"] else None))
        with contextlib.suppress(ValueError):
            restored(json.loads(SCRATCH.read_text())["place"]["nodes"], State, Problem(observe(DRAWS)))


def run_seeds():
    """The stored runs hold no place of a search and no later primitive, so fresh ones join them."""
    tries = ['softmax(0, linear(? + 1 * x + 2 * (g == "b")), by(g, ?, ?, ?))'], ["smooth(?, normal(x, ?))"]
    unordered = observe(list("uvuwuuvwuv"), given=INPUTS)
    for values, own in zip((DRAWS, unordered, SERIES[1]), ([], *tries), strict=True):
        SCRATCH.unlink(missing_ok=True)
        discover(values, effort=0.02, workers=1, tries=own, out=SCRATCH)
        RUNS.append(SCRATCH.read_text("utf-8"))
    return random_seeds()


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


def dates(data):
    """Each line is a row's time. The times that shortlaw writes must read back as the same positions."""

    def read(times, **options):
        SCRATCH.write_text(
            "when\ty\n" + "".join(f"{time}\t{row}\n" for row, time in enumerate(times)), "utf-8"
        )
        return read_observations(SCRATCH, column="y", header=True, **options)

    with contextlib.suppress(InputError):
        options = DATE_OPTIONS[sum(data[:1]) % len(DATE_OPTIONS)]
        first = read(data[1:].decode(errors="replace").split("\n"), **options)
        if timeline := first.timeline:
            assert timeline.step_text and all(period > 1 for period in timeline.periods)
            labels = [timeline.label(position) for position in range(min(first.rows.span + 3, 30))]
            assert all(math.isfinite(label) for label in labels if not isinstance(label, str))
            with must_work():
                assert read(labels[: first.rows.span], time="when").n == len(labels[: first.rows.span])


def date_seeds():
    columns = [
        "2024-01-31;2024-02-29;2024-04-30",
        "13/01/99;14/01/99;16/01/99",
        "Mon 1st Jan 2024 9:30 pm;Tue, 2 Jan 2024 9:30 pm",
        "2024-03-31T00:30:00.5+01:00;2024-03-31T03:30:00.5+02:00;2024-03-31T02:30:00.5Z",
        "2023 Q4;Q1 2024;2024-Q3",
        "2024-W01;2024-W02-1;2024W04",
        "Jan-24;2024M02;202403",
        "23:58;23:59:30;23:59",
        "1.5;2;3e0",
    ]
    return [
        bytes([option]) + column.replace(";", "\n").encode()
        for column in columns
        for option in range(len(DATE_OPTIONS))
    ]


def joint(data):
    """A joint law must come back from its text and its codeword, and a table from its encoded file."""
    with contextlib.suppress(InputError):
        parsed = JointProgram.of(data.decode(errors="surrogateescape") + " ")
        with must_work():
            assert JointProgram.of(str(parsed)).codeword == parsed.codeword
            assert joints.decode(parsed.codeword) == parsed.joint
        if (score(parsed, INPUTS, all_columns=True, steps=STEPS).data_bits or math.inf) < 1000:
            content = encode(INPUTS, parsed, all_columns=True, steps=STEPS)
            with must_work():
                assert decode(content).values == INPUTS


def joint_seeds():
    labels = 'missing(x) ~ bernoulli(0.1); g in {"a", "b", "c"} ~ anything; '
    laws = [
        labels + 'x ~ by(g, "a": normal(0, 2), "b": anything, "c": cauchy(1, 1))',
        labels + 'x ~ if g in {"a", "c"} then normal(1, 2) else anything',
        "hidden c ~ categorical(1, 2); " + labels + "x ~ normal(by(c, 0, 2), 2)",
        f"mix(1/3, {{{labels}x ~ anything}}, {{{labels}x ~ normal(g, 3)}})",
    ]
    return [law.encode() for law in laws]


def encoded_table(data):
    content = data + zlib.crc32(data).to_bytes(4)
    with contextlib.suppress(InputError):
        if content[3:4] == b"\4" and content[4:5] < b"\x80":  # Fewer than 128 rows.
            decoded = decode(content, steps=STEPS)
            str(decoded.program), decoded.texts, decoded.values


def encoded_table_seeds():
    contents = [encode(INPUTS, law.decode(), all_columns=True) for law in joint_seeds()]
    return [one[:-4] for one in (*contents, (FIXTURES / "tables/v4-typed.slaw").read_bytes())]


def table_run(data):
    """As `run`, for a whole table."""
    with contextlib.suppress(InputError):
        stored = altered_run(data)
        json.dumps(stored.to_json(), allow_nan=False)
        str(stored), stored.sample(3, seed=0), stored.predict(INPUTS), stored.fill(INPUTS)


def table_run_seeds():
    discover(INPUTS, all_columns=True, effort=0.02, workers=1, out=SCRATCH)
    RUNS[:] = [SCRATCH.read_text("utf-8")]
    return random_seeds()


@contextlib.contextmanager
def must_work():
    try:
        yield
    except InputError as error:
        raise AssertionError("What shortlaw wrote itself was refused.") from error


TARGETS = {
    "program": (program, lambda: [source.encode() for source in sources()]),
    "codeword": (codeword, codeword_seeds),
    "law": (law, random_seeds),
    "encoded": (encoded, encoded_seeds),
    "dates": (dates, date_seeds),
    "run": (run, run_seeds),
    "table": (table, table_seeds),
    "joint": (joint, joint_seeds),
    "encoded_table": (encoded_table, encoded_table_seeds),
    "table_run": (table_run, table_run_seeds),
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
