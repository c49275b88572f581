"""Entropy, divergences and code lengths (Csiszár and Shields, chapters 1 and 4)."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from shortlaw.errors import InputError
from shortlaw.indexes import check_indexes
from shortlaw.information.arguments import Floats, alike, counted, distribution, measure

LN2 = math.log(2)


def divergence_terms(p: ArrayLike, q: ArrayLike) -> Floats:
    """p log2(p / q) for each element, unchecked: 0 where p is 0, and infinite where only q is."""
    p, q = np.asarray(p, float), np.asarray(q, float)
    with np.errstate(all="ignore"):
        # Near 1 the ratio would lose digits, and far from it might overflow.
        excess = (p - q) / q
        logs = np.where(np.abs(excess) < 0.5, np.log1p(excess), np.log(p) - np.log(q))
        return np.asarray(np.where(p == 0, 0.0, p * logs) / LN2)


def log2(values: ArrayLike) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log2(values))


def _pair(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats]:
    first, second = distribution("p", p), distribution("q", q)
    alike(p=first, q=second)
    check_indexes({"`p`": p, "`q`": q})
    return first, second


def entropy(p: ArrayLike) -> float:
    """H(P), the least expected length of a prefix code (Theorem 1.1)."""
    return abs(float(divergence_terms(distribution("p", p), 1.0).sum()))


def conditional_entropy(joint: ArrayLike) -> float:
    """H(X | Y) of chapter 1, from a table with a row for each x and a column for each y."""
    table = distribution("joint", joint, 2)
    return abs(float(divergence_terms(table, table.sum(axis=0)).sum()))


def mutual_information(joint: ArrayLike) -> float:
    """H(X) - H(X | Y) of chapter 1, from a table with a row for each x and a column for each y."""
    table = distribution("joint", joint, 2)
    return max(entropy(table.sum(axis=1)) - conditional_entropy(table), 0.0)


def divergence(p: ArrayLike, q: ArrayLike) -> float:
    """The information divergence D(P || Q) of chapter 1. It is infinite if Q rules out what P allows."""
    return max(float(divergence_terms(*_pair(p, q)).sum()), 0.0)


def kraft_sum(lengths: ArrayLike) -> Fraction:
    """The exact sum of 2^-length: at most 1 just when a prefix code has these lengths (Lemma 1.1).

    An infinite length stands for a symbol without a codeword.
    """
    given = np.asarray(lengths, dtype=np.float64)
    distinct, repeats = np.unique(counted("lengths", given[given != np.inf]), return_counts=True)
    pairs = zip(distinct, repeats, strict=True)
    return sum((Fraction(int(times), 1 << int(length)) for length, times in pairs), Fraction(0))


def shannon_lengths(p: ArrayLike) -> Floats:
    """ceil(log2 1/P), the lengths of the Shannon code (Theorem 1.1). They are infinite where P is 0."""
    mantissas, exponents = np.frexp(distribution("p", p))
    return np.where(mantissas > 0, 1.0 - exponents, np.inf)


def f_divergence(
    p: ArrayLike,
    q: ArrayLike,
    f: Callable[[Floats], ArrayLike],
    *,
    at_zero: float | None = None,
    final_slope: float | None = None,
) -> float:
    """The sum of Q f(P / Q) of chapter 4, for a convex f with f(1) = 0 that works on arrays.

    Zeros need limits that f cannot show. `at_zero` is the limit of f at 0, by default f(0). `final_slope` is
    the limit of f(t) / t at infinity; it is needed only where Q is 0 and P is not.
    """
    first, second = _pair(p, q)
    shared = (first > 0) & (second > 0)
    total = float(np.sum(second[shared] * np.asarray(f(first[shared] / second[shared]))))
    if only_second := float(second[first == 0].sum()):
        with np.errstate(all="ignore"):
            limit = float(np.asarray(f(np.zeros(1)))[0]) if at_zero is None else at_zero
        if math.isnan(limit):
            raise InputError("`p` has a zero and f(0) is NaN. Give the limit of f at 0 as `at_zero`.")
        total += only_second * limit
    if only_first := float(first[second == 0].sum()):
        if final_slope is None:
            raise InputError("`q` is 0 where `p` is not. Give the limit of f(t) / t as `final_slope`.")
        total += only_first * final_slope
    return total


def chi_squared_divergence(p: ArrayLike, q: ArrayLike) -> float:
    """The sum of (P - Q)^2 / Q, which every smooth f-divergence follows near Q (Theorem 4.1)."""
    return f_divergence(p, q, lambda t: (t - 1) ** 2, final_slope=math.inf)


def hellinger_distance(p: ArrayLike, q: ArrayLike) -> float:
    """1 - the sum of sqrt(P Q), as in chapter 4. Other authors take the square root of this."""
    first, second = _pair(p, q)
    return float(np.sum((np.sqrt(first) - np.sqrt(second)) ** 2) / 2)


def variation_distance(p: ArrayLike, q: ArrayLike) -> float:
    """The sum of |P - Q|, from 0 to 2, as in chapter 4."""
    first, second = _pair(p, q)
    return float(np.abs(first - second).sum())


def lump(p: ArrayLike, groups: ArrayLike) -> Floats:
    """The mass of each group 0, 1, ..., from each symbol's group. No f-divergence gains by it (Lemma 4.1)."""
    masses, places = measure("p", p), counted("groups", groups)
    alike(p=masses, groups=places)
    check_indexes({"`p`": p, "`groups`": groups})
    return np.asarray(np.bincount(places.astype(np.int64).ravel(), masses.ravel()), dtype=np.float64)
