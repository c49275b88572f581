"""A law in MathML, which a browser sets by itself. Each name is escaped."""

from html import escape

from shortlaw.inference.textbook import Reading
from shortlaw.language.ops import Op
from shortlaw.language.primitives import DIVIDE, LITERAL, NEGATE, RECIPROCAL, SUBTRACT
from shortlaw.language.printer import source_within
from shortlaw.language.ratios import ADD, MULTIPLY, POWER
from shortlaw.language.slots import REAL, Type
from shortlaw.language.terms import Term

_SIGNS = {ADD: "+", SUBTRACT: "&minus;", MULTIPLY: "&middot;"}


def mathml(reading: Reading) -> str:
    """Each term of a sum is an element of its own, so that a line can break before it."""
    setter, rows = _Setter(reading), list[str]()
    for piece in reading.pieces:
        rows += [f"<mtext>{_spaced(piece)}</mtext>"] if isinstance(piece, str) else setter.terms(piece)
    return "<wbr>".join(f'<math displaystyle="true">{row}</math>' for row in rows)


def _spaced(text: str) -> str:
    return escape(text).replace(" ", "&nbsp;")


class _Setter:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading

    def terms(self, term: Term) -> list[str]:
        if term.primitive in (ADD, SUBTRACT):
            sign = f'<mo form="infix">{_SIGNS[term.primitive]}</mo>'
            return [*self.terms(term.args[0]), sign + self.factor(term.args[1])]
        if isinstance(term.primitive, Op) and term.primitive.name in ("exp", "sigmoid"):
            return [f"<mtext>{term.primitive.name}(</mtext>", *self.terms(term.args[0]), "<mtext>)</mtext>"]
        return [self.bare(term)]

    def whole(self, term: Term) -> str:
        return f"<mrow>{''.join(self.terms(term))}</mrow>"

    def bracketed(self, term: Term) -> str:
        is_tall = any(part.primitive in (DIVIDE, RECIPROCAL) for part in term.walk())
        sign = "<mo>" if is_tall else '<mo stretchy="false">'
        return f"<mrow>{sign}(</mo>{self.whole(term)}{sign})</mo></mrow>"

    def factor(self, term: Term) -> str:
        is_loose = term.primitive in (ADD, SUBTRACT) or term.primitive.spelling == "%"
        return self.bracketed(term) if is_loose else self.whole(term)

    def bare(self, term: Term) -> str:
        primitive, args = term.primitive, term.args
        if primitive in (DIVIDE, RECIPROCAL):
            return f"<mfrac>{self.whole(args[0]) if args[1:] else '<mn>1</mn>'}{self.whole(args[-1])}</mfrac>"
        if primitive is MULTIPLY:
            return f"{self.factor(args[0])}<mo>{_SIGNS[MULTIPLY]}</mo>{self.factor(args[1])}"
        if primitive is NEGATE:
            return f"<mo>{_SIGNS[SUBTRACT]}</mo>{self.factor(args[0])}"
        if primitive is POWER:
            is_plain = not args[0].args and not (
                args[0].primitive is LITERAL and (args[0].value < 0 or args[0].value.denominator > 1)
            )
            base = self.whole(args[0]) if is_plain else self.bracketed(args[0])
            return f"<msup>{base}{self.whole(args[1])}</msup>"
        if primitive.name == "sqrt":
            return f"<msqrt>{self.whole(args[0])}</msqrt>"
        if isinstance(primitive, Op) and len(args) == 1:
            return f"<mtext>{primitive.spelling}</mtext>{self.bracketed(args[0])}"
        text = source_within(term, REAL, (), self.reading.inputs, self.reading.labels)
        if primitive is LITERAL:
            digits, _, exponent = text.replace("-", "&minus;").partition("e")
            return (
                f"<mn>{digits}</mn>"
                + f"<mo>&times;</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>" * bool(exponent)
            )
        return (
            f"<mtext>{_spaced(text)}</mtext>"
            if args or term.type is Type.LAW
            else f'<mtext class="name">{_spaced(text.strip("`"))}</mtext>'
        )
