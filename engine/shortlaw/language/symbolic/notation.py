"""Expressions as plain text and as LaTeX. Unlike sympy's printers, these write 0.37 for 37/100."""

import re
from fractions import Fraction
from typing import ClassVar

from sympy import Mul

from shortlaw.language.ops import INVERSES, OPS
from shortlaw.language.printer import as_decimal
from shortlaw.language.symbolic.algebra import HALF, Expr, K, X, is_weight, is_whole, name_of, released

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_LATEX = {op.name: op.latex for op in (*OPS, *INVERSES) if op.latex}
_LARGEST_PLAIN_DENOMINATOR = 9
"""Up to here a fraction reads better than a decimal."""


class Plain:
    """`index` is the letter for K."""

    words: ClassVar[dict[str, str]] = {}
    """How each word or sign is written, where it is not written as itself."""

    def __init__(self, index: str = "k") -> None:
        self.index = index

    def word(self, word: str) -> str:
        return self.words.get(word, word)

    def name(self, name: str) -> str:
        return name

    def brackets(self, text: str) -> str:
        return f"({text})"

    def function(self, name: str, args: list[str]) -> str:
        return name + self.brackets(", ".join(args))

    def raised(self, base: str, exponent: Expr) -> str:
        return f"{base}^{self.text(exponent, _ATOM)}"

    def product(self, factors: list[Expr], at_least: int) -> str:
        if len(factors) == 1:
            return self.text(factors[0], at_least)
        text = self.word("*").join(self.text(factor, _POWER) for factor in factors) or "1"
        return self.brackets(text) if at_least > _PRODUCT else text

    def quotient(self, top: list[Expr], bottom: list[Expr]) -> tuple[str, int]:
        return f"{self.product(top, _PRODUCT)}/{self.product(bottom, _POWER)}", _PRODUCT

    def decimal(self, digits: str) -> tuple[str, int]:
        return digits, _ATOM

    def text(self, expr: Expr, at_least: int = _SUM) -> str:
        """The expression, in brackets unless it binds `at_least` this tightly."""
        text, binds = self._bare(released(expr))
        return text if binds >= at_least else self.brackets(text)

    def _bare(self, expr: Expr) -> tuple[str, int]:
        if expr.is_Symbol:
            return self.index if expr == K else self.word(expr.name), _ATOM
        if expr.is_Add:
            terms = sorted(expr.args, key=lambda term: (_is_negative(term), not term.has(X, K)))
            signed = [
                " - " + self.text(-t, _PRODUCT) if _is_negative(t) else " + " + self.text(t) for t in terms
            ]
            return ("-" if _is_negative(terms[0]) else "") + "".join(signed)[3:], _SUM
        if _is_negative(expr):
            return "-" + self.text(-expr, _PRODUCT), _SUM
        if expr.is_Rational and (digits := _as_decimal(expr)):
            return self.decimal(digits)
        if expr.is_Function:
            return self._call(expr.func.__name__, expr.args)
        if expr.is_Pow and not _is_divisor(expr):
            if expr.exp == HALF:
                return self.function("sqrt", [self.text(expr.base)]), _ATOM
            return self.raised(self.text(expr.base, _ATOM), expr.exp), _POWER
        top, bottom = _top_and_bottom(expr)
        return self.quotient(top, bottom) if bottom else (self.product(top, _PRODUCT), _PRODUCT)

    def _call(self, name: str, args: tuple[Expr, ...]) -> tuple[str, int]:
        if name == "exp" and args[0] == 1:
            return "e", _ATOM
        if name == "Gamma" and is_whole(args[0]):
            return self.text(args[0] - 1, _ATOM) + "!", _POWER
        if name == "variable":
            return self.name(args[0].name), _ATOM
        texts = [self.text(arg) for arg in args]
        if name == "named":
            return f"{self.name(args[0].name)} = {texts[1]}", _SUM
        if name == "reading":
            return self.function(args[0].name, texts[1:-1]) if args[2:] else self.name(args[0].name), _ATOM
        if name in ("if_less", "if_equal"):
            test = f"{texts[0]} {'<' if name == 'if_less' else '='} {texts[1]}"
            return self.brackets(f"{texts[2]}{self.word(' if ')}{test}{self.word(' else ')}{texts[3]}"), _ATOM
        if name == "pick":
            return f"[{', '.join(texts[1:])}][{texts[0]}]", _POWER
        return self.function(name, texts), _ATOM


class Latex(Plain):
    words: ClassVar[dict[str, str]] = {
        "*": r" \cdot ",
        "; ": r";\quad ",
        "...": r"\ldots",
        ", ": r",\ ",
        " ~ ": r" \sim ",
        ", where ": r", \text{ where } ",
        " at other x": r" \text{ at other } x",
        **{
            f" {word} ": rf" \text{{ {word} }} " for word in ("if", "else", "for", "for all", "for all whole")
        },
        **{name: "\\" + name for name in ("pi", "Gamma", "Phi", "zeta")},
    }

    def name(self, name: str) -> str:
        """A column's name may hold anything, and must not become a command."""
        safe = re.sub(r"[^\w .,()/+-]|_", " ", name).strip()
        return safe if len(safe) == 1 else rf"\text{{{safe}}}"

    def brackets(self, text: str) -> str:
        return rf"\left({text}\right)"

    def function(self, name: str, args: list[str]) -> str:
        if name in _LATEX:
            return _LATEX[name] % ", ".join(args)
        escaped = name.replace("_", r"\_")
        return super().function(self.words.get(name, rf"\operatorname{{{escaped}}}"), args)

    def raised(self, base: str, exponent: Expr) -> str:
        return f"{base}^{{{self.text(exponent)}}}"

    def quotient(self, top: list[Expr], bottom: list[Expr]) -> tuple[str, int]:
        return rf"\frac{{{self.product(top, _SUM)}}}{{{self.product(bottom, _SUM)}}}", _POWER

    def decimal(self, digits: str) -> tuple[str, int]:
        mantissa, _, exponent = digits.partition("e")
        if not exponent:
            return digits, _ATOM
        return (rf"{mantissa} \cdot " if mantissa != "1" else "") + f"10^{{{exponent}}}", _POWER


def _is_negative(expr: Expr) -> bool:
    return bool(expr.as_coeff_Mul()[0] < 0)


def _is_divisor(factor: Expr) -> bool:
    return bool(factor.is_Pow and _is_negative(factor.exp) and not factor.exp.has(X, K))


def _as_decimal(number: Expr) -> str | None:
    """The digits of a number that is not negative, if it reads better so than as a fraction."""
    value = Fraction(number.p, number.q)
    digits = as_decimal(value)
    if value.denominator == 1:
        return digits or str(value)
    is_plain = value.denominator <= _LARGEST_PLAIN_DENOMINATOR and value < 2
    return None if is_plain or digits is None or len(digits) > len(str(value)) + 1 else digits


def _top_and_bottom(expr: Expr) -> tuple[list[Expr], list[Expr]]:
    """The factors of a positive product, above and below the stroke."""
    coefficient, rest = expr.as_coeff_Mul()
    top, bottom = [], []
    if coefficient.p != 1 and _as_decimal(coefficient):
        top.append(coefficient)
    elif rest != 1 and coefficient.p > _LARGEST_PLAIN_DENOMINATOR and _as_decimal(1 / coefficient):
        bottom.append(1 / coefficient)
    else:
        top, bottom = ([n] if n != 1 else [] for n in coefficient.as_numer_denom())
    for factor in sorted(Mul.make_args(rest) if rest != 1 else (), key=_place_in_product):
        if _is_divisor(factor):
            bottom.append(factor.base**-factor.exp)
        else:
            top.insert(0 if is_weight(factor) else len(top), factor)
    return top, bottom


def _place_in_product(factor: Expr) -> tuple[bool, ...]:
    """Constants come first, and an exponential last."""
    return factor.has(X, K), name_of(factor) == "exp"
