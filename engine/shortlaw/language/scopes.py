"""Where each argument of a term stands: its slot, and the names that are in scope there."""

from collections.abc import Iterator

from shortlaw.language.primitives import ITERATE, LOOPS, STATE
from shortlaw.language.slots import LAW, OPERAND, Slot, Type
from shortlaw.language.terms import Binding, Primitive, Scope, Term


def slot_for(type_: Type) -> Slot:
    """The slot of a term about which nothing is known but its type."""
    return LAW if type_ is Type.LAW else OPERAND


def names_bound(primitive: Primitive, parameters: tuple[Type, ...], position: int) -> Scope:
    """The names that a primitive brings into scope for its argument at `position`."""
    if primitive.spelling == "let" and position == 1:
        return (Binding(primitive.arguments[0].slot.type),)
    if primitive.spelling == "define":
        function = Binding(primitive.arguments[0].slot.type, parameters)
        return (function,) if position == 1 else (*map(Binding, reversed(parameters)), function)
    if primitive is STATE and position == 1:
        return (Binding(Type.NUMBER),)
    if primitive in LOOPS and position > (primitive is ITERATE):
        return (Binding(Type.NUMBER, is_index=True), Binding(Type.NUMBER))[: 1 + (primitive is ITERATE)]
    return ()


def children(term: Term, scope: Scope = ()) -> Iterator[tuple[Term, Slot, Scope]]:
    """Each argument of a term, with the slot and scope in which it stands."""
    if term.primitive.spelling == "name":
        for child in term.args:
            yield child, slot_for(child.type), scope
        return
    for position, argument in enumerate(term.primitive.arguments_for(len(term.args))):
        yield term.args[position], argument.slot, names_bound(term.primitive, term.value, position) + scope


def mentions(term: Term, names: range) -> int:
    """How often a term uses the names at these places in its scope."""
    total = int(term.primitive.spelling == "name" and term.value in names)
    for child, _, bound in children(term):
        total += mentions(child, range(names.start + len(bound), names.stop + len(bound)))
    return total
