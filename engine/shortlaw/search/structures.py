"""Programs with their constants put in, or left out."""

from collections.abc import Iterable, Iterator

from shortlaw.fit.models import with_arg
from shortlaw.language.families import Family
from shortlaw.language.needs import varies
from shortlaw.language.ops import Op
from shortlaw.language.primitives import (
    CTW,
    DIRICHLET,
    EXACTLY,
    HOLE,
    INPUT,
    KT,
    LITERAL,
    MIX,
    PAST,
    SEASON,
    canonical,
)
from shortlaw.language.scopes import children
from shortlaw.language.slots import LAW, Slot, Type
from shortlaw.language.terms import Role, Term

_MAP_SIGNS = {
    "shift": "+",
    "shift_down": "+",
    "stretch": "*",
    "shrink": "*",
    "mirror": "-",
    "mirror_at": "+-",
    "abs_of": "",
    "floor_of": "",
}
"""What each map of a law adds to the name of a structure."""


def hole_slots(shape: Term, slot: Slot = LAW) -> Iterator[Slot]:
    """From left to right."""
    if shape.primitive is HOLE:
        yield slot
    for child, child_slot, _ in children(shape):
        yield from hole_slots(child, child_slot)


def fill(shape: Term, constants: Iterable[Term]) -> Term:
    """The shape with the constants in its holes, from left to right."""
    remaining = iter(constants)

    def filled(term: Term) -> Term:
        if term.primitive is HOLE:
            return next(remaining)
        return canonical(Term(term.primitive, tuple(map(filled, term.args)), term.value))

    return filled(shape)


def emptied(term: Term) -> Term:
    """The shape of a program."""
    if all(node.primitive is LITERAL or isinstance(node.primitive, Op) for node in term.walk()):
        return HOLE()
    return term._replace(args=tuple(map(emptied, term.args)))


def reductions(term: Term) -> Iterator[Term]:
    """The program with one map or wrapper taken off, or one side of a mixture dropped."""
    if term.primitive.spelling not in ("let", "define"):
        yield from (arg for arg in term.args if arg.type is Type.LAW)
    for place, arg in enumerate(term.args):
        for reduced in reductions(arg) if arg.type is Type.LAW else ():
            yield with_arg(term, place, reduced)


def structure(program: Term) -> str:
    """A name shared by programs that differ only in their constants, or in how they spell a family of laws.

    So `3 + normal(0, 2)` is a `normal`, and the order and nesting of a mixture's parts do not count.
    """
    return _structure(program, (), frozenset())


def _structure(term: Term, names: tuple[str, ...], maps: frozenset[str]) -> str:
    primitive, args = term.primitive, term.args
    if primitive.name in _MAP_SIGNS:
        law = next(arg for arg in args if arg.type is Type.LAW)
        if any(varies(arg) for arg in args if arg is not law):
            return f"{primitive.name}{_formulas(term)}({_structure(law, names, maps).replace(' | ', '|')})"
        return _structure(law, names, maps | set(_MAP_SIGNS[primitive.name]))
    if primitive is MIX:
        return _formulas(term) + " | ".join(
            sorted(part for arg in args[1:] for part in _structure(arg, names, maps).split(" | "))
        )
    if primitive.spelling == "let":
        return _structure(args[1], (_structure(args[0], names, frozenset()), *names), maps)
    if primitive.spelling == "define":
        return "let f"
    # Else the neighbours of the best order would be all the runners-up.
    if primitive in (KT, DIRICHLET, CTW):
        return (primitive if primitive is CTW else KT).name
    if primitive.spelling == "name":
        return "".join(sorted(maps)) + names[int(term.value)]
    parts = [_structure(arg, names, frozenset()) for arg in args if arg.type is Type.LAW]
    if primitive is SEASON:  # Another period is another structure.
        parts.insert(0, str(args[0].value) if args[0].primitive is LITERAL else "?")
    inside = f"({', '.join(parts).replace(' | ', '|')})" if parts else ""
    return "".join(sorted(maps - _absorbed(term))) + primitive.name + _formulas(term) + inside


def _formulas(term: Term) -> str:
    """The form of the arguments that vary from row to row, with their lags."""
    if term.primitive is PAST:
        return "".join(f"[{arg.value}]" for arg in term.args[-1:])
    if term.primitive is INPUT:
        return str(term.value)
    numbers = [arg for arg in term.args if arg.type is Type.NUMBER]
    if not any(map(varies, numbers)):
        return ""
    return f"[{','.join(x.primitive.name + _formulas(x) if varies(x) else '?' for x in numbers)}]"


def _absorbed(term: Term) -> set[str]:
    """The maps that only change the law's own arguments."""
    if term.primitive is EXACTLY:
        return {"+", "*", "-"}
    if not isinstance(term.primitive, Family):
        return set()
    roles = {argument.role for argument in term.primitive.arguments}
    if Role.LOCATION in roles:
        return {"+", "*"}
    return {"*"} if Role.SCALE in roles else set()
