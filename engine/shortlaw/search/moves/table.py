"""Every move, with the places where it applies; and the steps with which a search opens."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from shortlaw.fit.models import BRANCHES, components, has_atoms, layers, parts, rounded_law
from shortlaw.fit.views import ROUGH_ROWS
from shortlaw.language.needs import remembers, varies
from shortlaw.language.primitives import EXACTLY, HIDDEN, MIX, TILT
from shortlaw.language.terms import Term
from shortlaw.search.deterministic.readings import Readings
from shortlaw.search.deterministic.walk import may_be_certain
from shortlaw.search.fits import Fit
from shortlaw.search.moves import (
    deterministic,
    edges,
    edits,
    groups,
    growing,
    innovations,
    noise,
    selection,
    sequences,
    smoothing,
    switching,
    variances,
)
from shortlaw.search.moves.site import Move, Place, Step
from shortlaw.search.problem import Problem, is_counts
from shortlaw.search.trees.outcomes import has_few_values

HEAP = "heap"
POLISH, PRUNE = "polish", "prune"
"""The archive and the task know these by name."""
_LARGE_COUNT = 1000
"""A series that reaches this is left to filters around a bell."""


def _whole(
    applies: Callable[[Fit], bool], ranks: Callable[[Fit], int] | None = None
) -> Callable[[Fit, Problem], Iterator[Place]]:
    """One step on the model as a whole; or so many, each with its rank as the argument."""

    def places(fit: Fit, problem: Problem) -> Iterator[Place]:
        if not applies(fit):
            return
        size = len(layers(fit.model))
        for arguments in [(rank,) for rank in range(ranks(fit))] if ranks else [()]:
            yield Place(None, arguments, f"{arguments} of {size} {fit.varies}")

    return places


def _on(chosen: Callable[[Fit], Iterable[Term]]) -> Callable[[Fit, Problem], Iterator[Place]]:
    """One step on each of the chosen layers."""

    def places(fit: Fit, problem: Problem) -> Iterator[Place]:
        found = layers(fit.model)
        return (Place(found.index(layer), (), str(fit.varies)) for layer in dict.fromkeys(chosen(fit)))

    return places


def _in_series(applies: Callable[[Fit], bool]) -> Callable[[Fit, Problem], Iterable[Place]]:
    return lambda fit, problem: _whole(applies)(fit, problem) if problem.data.ordered else ()


def _is_compound(fit: Fit) -> bool:
    return fit.model not in parts(fit.model)


def _can_be_pruned(fit: Fit) -> bool:
    return _is_compound(fit) or any(term.primitive is HIDDEN for term in fit.model.walk())


def _has_several_discrete(fit: Fit) -> bool:
    return sum(map(has_atoms, components(fit.model))) > 1


def _joins(fit: Fit) -> int:
    """How often components can be merged, short of the whole."""
    return len(components(fit.model)) - 2


def _can_grow(fit: Fit) -> bool:
    """A tilt can pass for any mixture, and what grows from there is a dead end."""
    return not (fit.is_patch and any(layer.primitive is TILT for layer in layers(fit.model)))


def _is_fixed_and_can_grow(fit: Fit) -> bool:
    return not fit.varies and _can_grow(fit)


def _outer(fit: Fit) -> list[Term]:
    """What the model, or a law that it rounds, blends; without atoms, and without rounded copies."""
    blended = [one for law in (fit.model, *edits.rounded_bases(fit.model)) for one in components(law)]
    blended += [one for law in layers(fit.model) if law.primitive in BRANCHES[1:] for one in law.args[2:]]
    return [one for one in blended if one.primitive is not EXACTLY and rounded_law(one) not in blended]


def _swappable(fit: Fit, found: Iterable[Term]) -> list[Term]:
    return [one for one in found if one != fit.model and one.primitive is not EXACTLY and not varies(one)]


def _inner(fit: Fit) -> list[Term]:
    return _swappable(fit, [*parts(fit.model), *_outer(fit)])


def _blended(fit: Fit) -> list[Term]:
    return _swappable(fit, [*components(fit.model), *_outer(fit)])


def _extensible(fit: Fit) -> list[Term]:
    return [*edits.rounded_bases(fit.model)[:1], fit.model] if _can_grow(fit) else []


def _splittable(fit: Fit) -> list[Term]:
    return [one for one in _outer(fit) if not varies(one)] if _can_grow(fit) else []


def _wrappable(fit: Fit) -> list[Term]:
    whole = [fit.model] if fit.model.primitive is MIX else []
    return _outer(fit) + whole if _can_grow(fit) else []


MOVES = {
    POLISH: Move(lambda site: ()),
    "grow": Move(growing.grow, growing.formula_places, leaps=True, for_labels=True, with_memory=True),
    "vary": Move(
        growing.vary, growing.constant_places, borrows=True, leaps=True, for_labels=True, with_memory=True
    ),
    "vary_anew": Move(growing.vary_anew, growing.varying_places, for_labels=True),
    "borrow": Move(growing.borrow, growing.varying_places, borrows=True, for_labels=True),
    "grow_roughly": Move(partial(growing.grow, size=ROUGH_ROWS), growing.rough_places, leaps=True),
    "select": Move(selection.select, selection.places),
    "swap_noise": Move(noise.swap_noise, noise.noise_places),
    "recast": Move(noise.recast, noise.recast_places),
    "split_noise": Move(noise.split_noise, noise.noise_places),
    "split_formula": Move(noise.split_formula, noise.smooth_places, leaps=True),
    "restructure": Move(noise.restructure, _whole(lambda fit: fit.varies), for_labels=True),
    "outliers": Move(edits.outliers, _whole(_can_grow), leaps=True, with_memory=True),
    "spike": Move(edits.spike, _whole(_is_fixed_and_can_grow), leaps=True),
    "cap": Move(edges.cap, _whole(_is_fixed_and_can_grow)),
    HEAP: Move(edits.heap, _whole(_can_grow), leaps=True),
    "graft": Move(edits.graft, _whole(_is_compound), borrows=True),
    PRUNE: Move(edits.prune, _whole(_can_be_pruned), with_memory=True),
    "swap": Move(edits.swap, _on(_inner), is_local=True),
    "add": Move(edits.add, _on(_extensible)),
    "split": Move(edits.split, _on(_splittable)),
    "jump": Move(edges.jump, _whole(_is_fixed_and_can_grow, lambda fit: edges.MOST_JUMPS)),
    "gather": Move(edits.gather, _whole(_has_several_discrete), is_local=True),
    "merge": Move(edits.merge, _whole(lambda fit: not fit.varies, _joins), is_local=True),
    "swap_mapped": Move(edits.swap_mapped, _on(_inner), is_local=True),
    "swap_wrapped": Move(edits.swap_wrapped, _on(_blended), is_local=True),
    "wrap": Move(edits.wrap, _on(_wrappable)),
    "filter_noise": Move(smoothing.filter_noise, smoothing.formula_places, leaps=True),
    "vary_variance": Move(variances.vary_variance, innovations.noise_places, with_memory=True),
    "reshape_noise": Move(
        variances.reshape_noise, _whole(lambda fit: remembers(fit.model)), with_memory=True
    ),
    "switch_noise": Move(switching.switch_noise, innovations.noise_places, with_memory=True),
    "switch_components": Move(
        switching.switch_components, _in_series(switching.is_plain_mixture), leaps=True
    ),
    "smooth": Move(smoothing.smooth),
    "follow_counts": Move(smoothing.follow_counts),
    "switch": Move(switching.switch),
    "regress": Move(growing.regress),
    "select_usual": Move(selection.select_usual),
    "cross": Move(groups.cross),
    "translate": Move(groups.translate),
    "regress_in_groups": Move(groups.regress_in_groups),
    "separate": Move(growing.separate),
    "adopt": Move(growing.adopt),
    "tabulate": Move(edits.tabulate),
    "weigh_labels": Move(sequences.weigh_labels),
    "learn_families": Move(sequences.learn_families),
    "echo": Move(sequences.echo),
    "chains": Move(sequences.chains),
    "branch": Move(sequences.branch),
    "solve": Move(deterministic.solve),
    "loop": Move(deterministic.loop),
    "look_up": Move(deterministic.look_up),
}


def opening_steps(problem: Problem) -> list[Step]:
    """Each works on the data alone. An exhaustive search makes no move."""
    if problem.exhaustive:
        return []
    data, has_labels = problem.data, bool(problem.labels)
    names = ["weigh_labels"] if has_labels else ["swap", "tabulate"]
    if data.has_context and has_few_values(problem):
        names += ["echo", "chains"]
    if data.inputs and has_few_values(problem):
        names.append("cross")
    if not data.censored and any(map(groups.is_consecutive, data.inputs)):
        names.append("translate")
    if groups.has_groups(problem) and not data.censored and not has_labels and growing.has_formulas(problem):
        names.append("regress_in_groups")
    if problem.families:
        names.append("learn_families")
    steps = [Step(name) for name in names]
    if may_be_certain(problem):
        steps.append(Step("solve"))
        if data.ordered and Readings.of(data).modulus > 1:
            steps.append(Step("look_up", 0, (deterministic.SHORT_CONSTANTS, 0)))
    if data.inputs and growing.has_formulas(problem):
        steps += [Step("select_usual", 0, (number,)) for number in range(len(selection.usual_laws(problem)))]
    if not has_labels:
        regressions = [Step("regress", 0, arguments) for arguments in growing.first_regressions(problem)]
        steps += [*regressions[:1], Step("swap_mapped"), Step("swap_wrapped"), *regressions[1:]]
        if regressions and len(data.inputs) > 1:
            steps.append(Step("separate"))
    return steps + list(map(Step, _remembering_moves(problem)))


def _remembering_moves(problem: Problem) -> Iterator[str]:
    if not smoothing.is_series(problem):
        return
    data = problem.data
    if not problem.labels:
        yield "smooth"
        if is_counts(data) and data.cells[-1] < _LARGE_COUNT:
            yield "follow_counts"
    if data.n >= switching.FEWEST_ROWS:
        if not problem.labels:
            yield "vary_variance"
        yield "switch"
