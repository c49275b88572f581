"""Run files: a search that is stopped and resumed is the same search."""

import base64
import json

import msgspec
import numpy as np
import pytest

import shortlaw
from shortlaw.api.conduct import Fault, Interrupted
from shortlaw.store import checkpoints
from shortlaw.store.runs import run_text

RNG = np.random.default_rng(0)
VALUES = np.round(np.r_[RNG.normal(0, 1, 40), RNG.normal(6, 1, 30)], 1)
X = np.arange(1, 25)
KINDS = {
    "independent": (VALUES, {"tries": "mix(?, normal(?, 1), normal(?, 1))"}),
    "ordered": (np.cumsum(VALUES[:30]).round(1), {"ordered": True}),
    "symbols": ("".join(RNG.choice(["aab", "abc", "c"], 60)), {"symbols": True}),
    "regression": ((X**1.5 * RNG.normal(1, 0.03, len(X))).round(1), {"given": X}),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def discover(values=VALUES, **options):
    return shortlaw.discover(values, workers=1, **options)


def rewrite(path, **changes):
    """As another program would have written it, with a good checksum."""
    path.write_text(run_text(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("kind", KINDS)
def test_a_resumed_run_ends_as_an_unbroken_one(kind, path, tmp_path):
    values, options = KINDS[kind]
    halfway = discover(values, effort=0.04, out=path, **options)
    options = options | {"effort": halfway.searched.effort + 0.02}  # A round may go far past its effort.
    unbroken = discover(values, out=tmp_path / "unbroken.json", **options)
    assert halfway.searched.effort < unbroken.searched.effort
    assert discover(values, out=path, resume=True, **options).to_json() == unbroken.to_json()
    stored, other = (json.loads(one.read_text()) for one in (path, tmp_path / "unbroken.json"))
    assert all(stored[name] == other[name] for name in ("options", "frontier", "history", "result"))


def test_ctrl_c_inside_a_round_saves_the_round_before(path, monkeypatch):
    unbroken, add, calls = discover(effort=0.05), shortlaw.search.state.State.absorb, []

    def broken_off(reports):
        yield reports[0]
        raise KeyboardInterrupt

    def absorb(state, reports):
        calls.append(reports)
        add(state, broken_off(reports) if len(calls) == 2 else reports)

    monkeypatch.setattr("shortlaw.search.state.State.absorb", absorb)
    with pytest.raises(Interrupted) as caught:
        discover(effort=0.05, out=path)
    run = shortlaw.Run.read(path)
    assert (run.searched, run.program) == (caught.value.result.searched, caught.value.result.program)
    assert discover(out=path, resume=True).to_json() == unbroken.to_json()


def test_a_run_is_written_as_it_goes(path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_SHORTEST_WAIT", 0)
    seen = []
    result = discover(effort=0.02, out=path, progress=lambda now: seen.append((now, shortlaw.Run.read(path))))
    progress, run = seen[0]
    assert (run.result, run.program, run.searched.effort) == (
        None,
        progress.leader.program,
        progress.searched.effort,
    )
    assert run.to_json()["searched"]["stopped"] == "unfinished"
    assert shortlaw.Run.read(path).result == json.loads(json.dumps(result.to_json()))


def test_only_the_same_search_is_resumed(path):
    discover(effort=0, out=path)
    discover(VALUES[::-1], effort=0, out=path, resume=True)
    for values, options, cause in [
        (VALUES[1:], {}, "other data"),
        (VALUES, {"resolution": 0.01}, "other data"),
        (VALUES, {"ordered": True}, "other data"),
        (VALUES, {"penalty": 2}, "another --penalty"),
        (VALUES, {"tries": "anything"}, "another --try"),
    ]:
        with pytest.raises(shortlaw.StoreError, match=cause):
            discover(values, effort=0, out=path, resume=True, **options)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((X, {"ordered": True}), (X[::-1], {"ordered": True})),
        ((X, {"given": X % 3}), (X, {"given": X[::-1] % 3})),
    ],
)
def test_order_and_inputs_are_part_of_the_data(first, second, path):
    discover(first[0], effort=0, out=path, **first[1])
    with pytest.raises(shortlaw.StoreError, match="other data"):
        discover(second[0], effort=0, out=path, resume=True, **second[1])


@pytest.mark.parametrize("resume", [False, True])
def test_the_run_of_a_column_is_not_taken_for_that_of_a_table(resume, path):
    discover(X, effort=0, out=path)
    before = path.read_bytes()
    with pytest.raises(shortlaw.StoreError, match=r"other data \(24 observations\)"):
        discover({"a": X, "b": X % 3}, all_columns=True, effort=0, out=path, resume=resume)
    assert path.read_bytes() == before


def test_a_longer_run_is_never_lost(path):
    longer, before = discover(effort=0.03, out=path), path.read_bytes()
    for budget in ({"effort": 0.01}, {"seconds": 100}):
        with pytest.raises(shortlaw.StoreError, match="--resume"):
            discover(out=path, **budget)

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted):
        discover(effort=1, out=path, progress=interrupt)
    assert path.read_bytes() == before
    assert discover(effort=0.01, out=path, resume=True).to_json() == longer.to_json()
    assert discover(effort=0.03, out=path).to_json() == longer.to_json()
    assert path.read_bytes() == before


def test_a_file_that_something_else_wrote_meanwhile_is_left_alone(path):
    with pytest.raises(Fault, match="meanwhile") as caught:
        discover(effort=0.001, out=path, progress=lambda _: path.write_text("theirs"))
    assert (path.read_text(), caught.value.result.n) == ("theirs", len(VALUES))


def test_damaged_and_later_files_are_refused(path):
    discover(effort=0, out=path)
    text = path.read_text()
    without_wide_law = json.loads(text)["predictive_law"] | {"wide": None}
    as_in_first_release = {name: x for name, x in json.loads(text)["data"].items() if name != "input_labels"}
    for changed, cause in [
        (run_text(json.loads(text) | {"predictive_law": without_wide_law}), "predictive law"),
        (text[: len(text) // 2], "cut short"),
        (text.replace('"n": 70', '"n": 71'), "checksum"),
        (text.replace('"version": 1', '"version": 3'), "later format"),
        ("[1, 2]", "not a run file"),
        ("[" * 100_000, "not a run file"),
        (run_text(json.loads(text) | {"history": [{"codeword": 1}]}), "wrong type"),
        (run_text(json.loads(text) | {"data": json.loads(text)["data"] | {"n": True}}), "wrong type"),
        (run_text(json.loads(text) | {"data": as_in_first_release, "result": {"inputs": "x"}}), "altered"),
    ]:
        path.write_text(changed)
        with pytest.raises(shortlaw.StoreError, match=cause):
            shortlaw.Run.read(path)
    path.write_text(json.dumps(json.loads(text), indent=4, sort_keys=True), newline="\r\n")
    assert str(shortlaw.Run.read(path).program) == json.loads(text)["result"]["program"]


def with_text(old, new):
    """Changes a word of the state, wherever it stands."""
    return lambda state: state.replace(msgspec.msgpack.encode(old), msgspec.msgpack.encode(new))


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: b"",
        lambda state: state[:-1],
        lambda state: b"\x91" * 100_000,
        lambda state: msgspec.msgpack.encode(["os.system", "true"]),
        with_text("Frontier", "Checkpoint"),
        with_text("anything", "eval"),
        with_text("anything", "normal"),
        with_text("anything", "input"),
        with_text("tabulate", "write_whole"),
    ],
)
def test_a_damaged_place_is_refused(damage, path):
    discover(effort=0, out=path)
    place = json.loads(path.read_text())["place"]
    parameters, state = place["nodes"]
    damaged = base64.b64encode(damage(base64.b64decode(state))).decode()
    rewrite(path, place=place | {"nodes": [parameters, damaged]})
    with pytest.raises(shortlaw.StoreError, match="place"):
        discover(effort=0, out=path, resume=True)
