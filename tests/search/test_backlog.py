"""The packed backlog behaves as a sorted list would."""

import math
from random import Random

from shortlaw.search.backlog import Backlog, Pending


def test_programs_come_back_whole_and_in_order_of_phase_then_length():
    rng, backlog = Random(0), Backlog()
    lengths = [rng.choice((8, 9, 31, 70)) for _ in range(300)]
    programs = [
        Pending(size + rng.randrange(3), f"{rng.getrandbits(size) & -256:0{size}b}", rng.random())
        for size in lengths
    ]
    for some in (programs[:100], programs[100:]):
        other = Backlog()
        other.add(some)
        backlog.merge(other)
    programs.sort(key=lambda one: (one.phase, len(one.codeword)))
    assert list(backlog) == programs

    assert backlog.drop_beyond(lambda length: 0.8) == sum(one.low > 0.8 for one in programs)
    assert backlog.count_within(lambda length: 0.5) == sum(one.low <= 0.5 for one in programs)
    due = [one for one in programs if one.low <= 0.5 and one.phase <= 32 and one.budget <= 1024]
    assert backlog.take(20, lambda length: 0.5, 32, 1024) == due[:20]
    assert backlog.take(1000, lambda length: 0.5, 32, 1024) == due[20:]
    rest = [one for one in programs if one.low <= 0.8 and one not in due]
    assert backlog.take(1000, lambda length: 1, math.inf, math.inf) == rest
    assert len(backlog) == 0
