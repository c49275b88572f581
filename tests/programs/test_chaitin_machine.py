import math
import re
from collections import Counter, defaultdict
from fractions import Fraction
from random import Random

import pytest

from law_files import text_of, verdict_on
from shortlaw.machine.exact.run import Status

TEXT = text_of("chaitin-machine")
BLANK, WRITE_0, WRITE_1, LEFT, RIGHT, OUTPUT_0, OUTPUT_1, COMMA, READ, HALT = range(10)
EXAMPLE = [
    divmod(int(entry), 10)
    for row in re.findall(r"^# +\d((?: +\d\d){6})", TEXT, re.M)
    for entry in row.split()
]
"""The table as the file's comment shows it."""


def with_machine(table, program):
    states = len(table) // 6
    digits = "".join(f"{command}{state:0{len(str(states))}}" for command, state in table)
    return TEXT.rpartition("output_of(")[0] + f"output_of({states}, {digits}, {len(program)}, {program})"


def cycle(*commands):
    """A table that ignores its tapes, and repeats these commands."""
    return [
        (command, (place + 1) % len(commands) + 1) for place, command in enumerate(commands) for _ in range(6)
    ]


def output(table, program, limit=200):
    """The output tape after a valid program halts; None for any other run."""
    work, head, position, state, written = defaultdict(lambda: "_"), 0, 0, 1, ""
    for _ in range(limit):
        if position == len(program):
            break
        command, state = table[6 * (state - 1) + 3 * int(program[position]) + "_01".index(work[head])]
        if command == HALT:
            return written if position == len(program) - 1 else None
        work[head] = {BLANK: "_", WRITE_0: "0", WRITE_1: "1"}.get(command, work[head])
        written += {OUTPUT_0: "0", OUTPUT_1: "1", COMMA: ","}.get(command, "")
        head += (command == RIGHT) - (command == LEFT)
        position += command == READ
    return None


def masses(written):
    strings, found, left = written.split(",")[:-1], Counter(), Fraction(1)
    for value, share in zip(strings[::2], strings[1::2], strict=False):
        found[int("0" + value, 2)] += left / 2 ** len(share)
        left -= left / 2 ** len(share)
    return +(found + Counter({-1: left}))


def assert_law(text, expected):
    for value, mass in expected.items():
        assert float(verdict_on(text, [value]).data_bits) == pytest.approx(-math.log2(mass), abs=2**-20)


def test_the_example_has_the_law_that_its_comment_states():
    assert output(EXAMPLE, "1110") == "111,0,11,0,1,0,,,"
    assert_law(TEXT, {7: 1 / 2, 3: 1 / 4, 1: 1 / 8, 0: 1 / 8})
    assert "".join(TEXT.split()) == "".join(with_machine(EXAMPLE, "1110").split())


def test_the_program_tape_decides_the_law():
    assert_law(with_machine(EXAMPLE, "10"), {1: 1 / 2, 0: 1 / 2})


@pytest.mark.parametrize("program", ["11", "1101"], ids=["reads past the end", "leaves a bit unread"])
def test_neither_a_prefix_nor_an_extension_of_a_valid_program_is_valid(program):
    assert verdict_on(with_machine(EXAMPLE, program), [3]).status is Status.INVALID


def test_an_endless_output_is_a_law():
    """The values 0 and 1 take turns to get half of what is left: 1/2 + 1/8 + ... = 2/3."""
    machine = cycle(COMMA, OUTPUT_0, COMMA, OUTPUT_1, COMMA, OUTPUT_0, COMMA)
    assert_law(with_machine(machine, "0"), {0: 2 / 3})


def test_output_counts_for_nothing_while_the_program_is_unread():
    verdict = verdict_on(with_machine(cycle(COMMA), "00"), [0], steps=10_000)
    assert (verdict.status, verdict.upper_bits) == (Status.OUT_OF_STEPS, math.inf)


@pytest.mark.parametrize("seed", range(4))
def test_random_machines_agree_with_a_direct_simulation(seed):
    """Each state leads to the next, so that the machine halts. The tapes choose its commands."""
    rng, states, likelihoods = Random(seed), 40, (2, 3, 3, 3, 3, 3, 3, 4, 1)
    while True:
        commands = rng.choices(range(HALT), likelihoods, k=6 * (states - 1))
        table = [(command, place // 6 + 2) for place, command in enumerate(commands)] + [(HALT, 1)] * 6
        program = format(rng.getrandbits(3), "03b")
        if (written := output(table, program)) and len(masses(written)) > 2:
            break
    assert_law(with_machine(table, program), masses(written))
