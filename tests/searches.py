"""Searches that end as soon as they have shown what a test asks."""

from unittest.mock import patch

import shortlaw
from shortlaw.search.rounds import Budget


def reaching(bits, data, effort, **options):
    """The result of this effort, or of the first round whose leader costs no more than so many bits.

    More effort only adds rounds, so the winner of the whole effort would be no longer.
    """
    leaders, is_spent = [], Budget.is_spent

    def ends(budget, work):
        return is_spent(budget, work) or any(one.leader.total_bits <= bits for one in leaders[-1:])

    with patch.object(Budget, "is_spent", ends):
        return shortlaw.discover(data, effort=effort, workers=1, progress=leaders.append, **options)


def assert_found(source, data, effort):
    """Within this effort, the winner costs no more than the program that made the data."""
    bits = shortlaw.score(source, data).total_bits
    found = reaching(bits, data, effort)
    assert found.total_bits <= bits, found.program
    return found
