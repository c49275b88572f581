"""Which screens, orders and lines come next. Nothing here depends on workers, on a budget or on a clock."""

from collections.abc import Callable, Iterable, Iterator

from shortlaw.search.joint.lines import DEEPEST_SETTLING, SearchLine
from shortlaw.search.joint.ordering import Arrange, Choices
from shortlaw.search.joint.parents import ScreenParents
from shortlaw.search.joint.screening import Parents
from shortlaw.search.joint.state import LineSearch, LineTask, Stage

_MOST_PASSES = {Stage.SCREENING: 3, Stage.GLANCING: 5, Stage.DEEPENING: 3}
_ARRANGERS = 2
"""Searches for an order that run side by side, each with its own seed."""
_FIRST_ATTEMPTS, _LATER_ATTEMPTS, _FEWEST_ATTEMPTS = 8, 2, 40
"""Of one such search: for each variable, the first time and later; and the fewest in all."""
_FEW_VALUES = 32
"""A parent with no more values also gets a glance as the child."""
_UNSEEN_BITS = 3.0
"""Parents must look better by so much to be worth a search, or orders that tie would each get one."""
_MISSED_SHARE, _MISSED_BITS = 0.5, 20.0
"""A glance that finds so much less than the screen saw has missed a curve, and a full search follows.
One also follows for an exact relation, whose bits are all in its formula."""


def next_tasks(state: LineSearch, last: Stage = Stage.DEEPENING) -> list[LineTask]:
    """Empty once the `last` stage is done."""
    while not (tasks := _tasks(state)) and state.stage != last:
        state.depth += state.stage is Stage.TURNING
        state.stage = Stage.DEEPENING if state.stage is Stage.TURNING else Stage(state.stage + 1)
        state.passes, state.is_arranged = 0, False
    return tasks


def _tasks(state: LineSearch) -> list[LineTask]:
    if state.stage in _MOST_PASSES and not state.is_arranged:
        return _arrangements(state)
    if state.passes >= _MOST_PASSES.get(state.stage, 1):
        return []
    state.passes += 1
    return list(_STAGES[state.stage](state))


def _opening(state: LineSearch) -> Iterator[LineTask]:
    yield from (SearchLine(variable, ()) for variable in state.order)
    yield from (SearchLine(line.variable, line.parents, start=line) for line in state.problem.tries)
    yield from map(ScreenParents, state.order)


def _expected(state: LineSearch, variable: int, trusts_estimates: bool = True) -> dict[Parents, float]:
    """The bits of its lines. Parents not yet searched get their estimate, moved as the nearest ones were."""
    visits, lines = state.visits[variable], state.lines[variable]
    costs = {parents: one.total for parents, one in lines.items()}
    if not trusts_estimates:
        return costs
    for parents, estimate in state.estimates[variable].items():
        if parents not in visits:
            _, total = min(
                (len(set(parents) ^ set(other)), one.total + estimate - one.estimate)
                for other, one in visits.items()
            )
        elif _was_missed(state, variable, parents):
            total = lines[()].total + estimate
        else:
            continue
        costs[parents] = min(costs.get(parents, float("inf")), max(total, 0.0) + _UNSEEN_BITS)
    return costs


def _was_missed(state: LineSearch, variable: int, parents: Parents) -> bool:
    visit, alone = state.visits[variable][parents], state.visits[variable][()]
    gain, seen = alone.total - visit.total, min(-visit.estimate, alone.total)
    line = state.lines[variable].get(parents)
    is_exact = bool(parents and line and line.data_bits < 1 < visit.total - _MISSED_BITS)
    return not visit.depth and (is_exact or gain < _MISSED_SHARE * seen - _MISSED_BITS)


def _arrangements(state: LineSearch) -> list[LineTask]:
    problem, is_final = state.problem, state.stage is Stage.DEEPENING
    choices: Choices = {}
    for variable in state.order:
        ways = sorted((bits, own) for own, bits in _expected(state, variable, not is_final).items())
        choices[variable] = []
        for bits, parents in ways:
            needs = {*parents, *problem.layout.before(variable)} - {*problem.given}
            if not any(needs.issuperset(better) for _, better in choices[variable]):
                choices[variable].append((bits, tuple(sorted(needs))))
    each = _LATER_ATTEMPTS if state.arrangements else _FIRST_ATTEMPTS
    attempts = max(each * len(choices), _FEWEST_ATTEMPTS)
    order = state.best.order if is_final else state.order
    state.arrangements += 1
    return [Arrange(choices, order, attempts, _ARRANGERS * state.arrangements + k) for k in range(_ARRANGERS)]


def _chosen(state: LineSearch, order: Parents) -> Iterator[tuple[int, Parents, Parents]]:
    """Each variable, the parents that look best for it in this order, and all that come before it."""
    for place, variable in enumerate(order):
        before, costs = {*order[:place], *state.problem.given}, _expected(state, variable)
        yield variable, min(filter(before.issuperset, costs), key=costs.__getitem__), tuple(sorted(before))


def _screens(state: LineSearch) -> Iterator[LineTask]:
    chosen = list(_chosen(state, state.order))
    for variable, parents, before in chosen:
        if parents not in state.screened[variable]:
            state.screened[variable].append(parents)
            children = [(other, own) for other, own, _ in chosen if variable in own]
            rivals = (
                tuple(sorted({*parents, child, *extra})) for child, own in children for extra in ((), own)
            )
            yield ScreenParents(variable, parents, before, tuple(rivals))


def _search(state: LineSearch, variable: int, parents: Parents, depth: int) -> SearchLine:
    lines = state.lines[variable]
    start = min(
        (one for one in lines.values() if set(parents) >= set(one.core.parents)), key=lambda one: one.total
    )
    return SearchLine(variable, parents, depth, lines[()].line.law, start.core if depth else None)


def _glances(state: LineSearch) -> list[LineTask]:
    """At the chosen parents. Then at small counts as children, which the screen's normal law underrates."""
    variables = state.problem.variables
    turned = (one for one in _turned_links(state, 0) if len(variables[one.variable].cells) <= _FEW_VALUES)
    return list(_chosen_glances(state)) or list(turned)


def _chosen_glances(state: LineSearch) -> Iterator[LineTask]:
    for variable, parents, _ in _chosen(state, state.order):
        visits, line = state.visits[variable], state.lines[variable].get(parents)
        if parents not in visits and not (line and line.total <= _expected(state, variable)[parents]):
            yield _search(state, variable, parents, 0)
        elif parents in visits and not visits[parents].is_settled and _was_missed(state, variable, parents):
            yield _search(state, variable, parents, 1)


def _is_done(state: LineSearch, variable: int, parents: Parents, depth: int) -> bool:
    """A search with more parents covers these too, but spends little on a law that has none."""
    return any(
        (own == parents or (parents and set(own) > set(parents)))
        and (visit.depth >= depth or (visit.is_settled and (depth <= DEEPEST_SETTLING or not visit.depth)))
        for own, visit in state.visits[variable].items()
    )


def _full_searches(state: LineSearch) -> Iterator[LineTask]:
    """Each also gets the parents that the screen would choose, for the curves that a glance cannot see."""
    order = state.best.order
    for place, one in enumerate(state.best.found):
        variable, parents, _ = one.core
        if not _is_done(state, variable, parents, state.depth):
            estimates, before = state.estimates[variable], {*order[:place], *state.problem.given}
            liked = min(filter(before.issuperset, estimates), key=estimates.__getitem__)
            wider = tuple(sorted({*parents, *liked}))
            offered = parents if _is_done(state, variable, wider, state.depth) else wider
            yield _search(state, variable, offered, state.depth)


def _turned_links(state: LineSearch, depth: int) -> Iterator[SearchLine]:
    """A formula is often short in one direction only."""
    cores = {one.line.variable: one.core for one in state.best.found}
    summaries = state.problem.screener.summaries
    for child, line in cores.items():
        for parent in (one for one in line.parents if one in cores):
            parents = tuple(sorted({*line.parents, *cores[parent].parents, child} - {parent}))
            if summaries[parent].numbers is not None and not _is_done(state, parent, parents, depth):
                yield _search(state, parent, parents, depth)


_STAGES: dict[Stage, Callable[[LineSearch], Iterable[LineTask]]] = {
    Stage.OPENING: _opening,
    Stage.SCREENING: _screens,
    Stage.GLANCING: _glances,
    Stage.DEEPENING: _full_searches,
    Stage.TURNING: lambda state: _turned_links(state, state.depth),
}
