from collections import defaultdict
from random import Random

import pytest

from law_files import text_of, verdict_on
from shortlaw.language.parser import parse
from shortlaw.machine.exact.run import Status

STEPS = {"busy-beaver-2": 6, "busy-beaver-3": 21, "busy-beaver-4": 107, "turing-machine": 14}


def with_machine(table, name="turing-machine"):
    """The file's interpreter, on a list of (symbol, move, next state) for state 1 on 0, state 1 on 1, ..."""
    states = len(table) // 2
    digits = "".join(f"{symbol}{move}{state:0{len(str(states))}}" for symbol, move, state in table)
    return text_of(name).rpartition("exactly(")[0] + f"exactly(steps_to_halt({states}, {digits}))"


def steps_to_halt(table, limit):
    tape, head, state = defaultdict(int), 0, 1
    for steps in range(1, limit):
        tape[head], move, state = table[2 * (state - 1) + tape[head]]
        head += 1 if move else -1
        if state == 0:
            return steps
    return None


@pytest.mark.parametrize(("name", "steps"), STEPS.items())
def test_known_machines_halt_on_time(name, steps):
    assert verdict_on(text_of(name), [steps]).data_bits == 0
    assert verdict_on(text_of(name), [steps + 1]).status is Status.IMPOSSIBLE


def test_the_files_share_one_interpreter():
    assert len({parse(with_machine([(1, 1, 0), (1, 1, 0)], name)) for name in STEPS}) == 1


@pytest.mark.parametrize("states", [3, 10, 12])
def test_random_machines_agree_with_a_direct_simulation(states):
    rng, tried = Random(states), 0
    while tried < 4:
        table = [(rng.randint(0, 1), rng.randint(0, 1), rng.randint(0, states)) for _ in range(2 * states)]
        if (steps := steps_to_halt(table, 100)) and steps > 2 * states:
            assert verdict_on(with_machine(table), [steps]).data_bits == 0
            tried += 1


def test_a_machine_that_never_halts_runs_out_of_steps():
    verdict = verdict_on(with_machine([(1, 1, 1), (1, 1, 0)]), [1], steps=10_000)
    assert verdict.status is Status.OUT_OF_STEPS
