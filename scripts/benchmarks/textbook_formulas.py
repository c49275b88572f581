"""Formulas from school and first-year science, each with the range of its inputs."""

from typing import NamedTuple

import numpy as np
import sympy


class Formula(NamedTuple):
    text: str
    ranges: dict[str, tuple[float, float]]

    @property
    def symbols(self):
        return {name: sympy.Symbol(name) for name in self.ranges}

    @property
    def expression(self):
        return sympy.sympify(self.text, self.symbols)

    def draw(self, rows, rng):
        """Inputs to four digits, and the formula's values at them."""
        inputs = {
            name: np.array([float(f"{x:.4g}") for x in rng.uniform(*ends, rows)])
            for name, ends in self.ranges.items()
        }
        return inputs, sympy.lambdify(list(self.symbols.values()), self.expression)(*inputs.values())


def formula(text, **ranges):
    return Formula(text, ranges)


STANDARD = {
    "pendulum": formula("2 * pi * sqrt(l / g)", l=(0.2, 5), g=(1.5, 25)),
    "gravity": formula("6.674e-11 * m * n / r^2", m=(1e3, 9e3), n=(10, 90), r=(1, 5)),
    "ideal-gas": formula("8.314 * n * k / v", n=(0.5, 5), k=(200, 600), v=(0.01, 0.1)),
    "stefan": formula("5.67e-8 * a * k^4", a=(0.5, 4), k=(300, 1500)),
    "free-fall": formula("v * s - 4.905 * s^2", v=(5, 40), s=(0, 4)),
    "decay": formula("n * exp(-0.35 * s)", n=(100, 900), s=(0, 10)),
    "michaelis-menten": formula("12.5 * c / (3.2 + c)", c=(0.1, 30)),
    "logistic-growth": formula("800 / (1 + 60 * exp(-0.7 * s))", s=(0, 14)),
    "arrhenius": formula("4e7 * exp(-6200 / k)", k=(280, 420)),
    "bell": formula("exp(-(x / s)^2 / 2) / (sqrt(2 * pi) * s)", x=(-3, 3), s=(1, 3)),
    "pythagoras": formula("sqrt(a^2 + b^2)", a=(1, 10), b=(1, 10)),
    "thin-lens": formula("1 / (1 / u + 1 / v)", u=(1, 10), v=(1, 10)),
    "relativistic-mass": formula("m / sqrt(1 - v^2 / c^2)", m=(1, 5), v=(1, 2.8), c=(3, 6)),
    "velocity-addition": formula("(u + v) / (1 + u * v / c^2)", u=(1, 5), v=(1, 5), c=(1, 5)),
    "torque": formula("r * f * sin(a)", r=(1, 5), f=(1, 5), a=(0, 5)),
    "projectile-range": formula("v^2 * sin(2 * a) / 9.81", v=(5, 30), a=(0.1, 1.5)),
    "law-of-cosines": formula("sqrt(a^2 + b^2 - 2 * a * b * cos(c))", a=(1, 5), b=(1, 5), c=(0.3, 3)),
    "isothermal-work": formula("k * log(b / a)", k=(1, 5), a=(1, 5), b=(1, 5)),
    "charging": formula("9 * (1 - exp(-s / r))", s=(0, 8), r=(1, 5)),
    "damped-wave": formula("exp(-s / 4) * cos(3 * s)", s=(0, 10)),
}
FURTHER = {
    "escape-speed": formula("sqrt(2 * 6.674e-11 * m / r)", m=(1e24, 9e24), r=(2e6, 9e6)),
    "poiseuille": formula("pi * p * r^4 / (8 * l)", p=(1, 5), r=(1, 3), l=(1, 5)),
    "energy": formula("m * v^2 / 2 + 9.81 * m * h", m=(1, 5), v=(1, 15), h=(0, 10)),
    "doppler": formula("f / (1 - v / c)", f=(1, 5), v=(1, 2), c=(3, 10)),
    "cooling": formula("21 + 68 * exp(-s / 12)", s=(0, 60)),
    "hill": formula("c^2.7 / (40 + c^2.7)", c=(0.2, 12)),
    "gompertz": formula("50 * exp(-5 * exp(-0.4 * s))", s=(0, 15)),
    "planck": formula("x^3 / (exp(x) - 1)", x=(0.2, 10)),
    "lennard-jones": formula("4 * (1 / r^12 - 1 / r^6)", r=(0.97, 2.2)),
    "van-der-waals": formula("0.0831 * k / (v - 0.043) - 3.6 / v^2", k=(300, 500), v=(0.12, 1)),
    "malus": formula("i * cos(a)^2", i=(1, 5), a=(0, 3)),
    "impedance": formula("sqrt(r^2 + (w * l)^2)", r=(1, 9), w=(1, 4), l=(0.5, 3)),
    "resonance": formula("1 / ((w - 5)^2 + 0.6)", w=(0, 10)),
    "cobb-douglas": formula("1.8 * k^0.3 * l^0.7", k=(1, 50), l=(1, 50)),
    "rocket": formula("v * log(1 + f / m)", v=(2, 5), f=(1, 20), m=(1, 5)),
    "interference": formula("a + b + 2 * sqrt(a * b) * cos(d)", a=(1, 5), b=(1, 5), d=(1, 5)),
    "compound-interest": formula("p * (1 + r)^n", p=(1, 9), r=(0.01, 0.15), n=(1, 25)),
    "cylinder-area": formula("2 * pi * r * (r + h)", r=(1, 5), h=(1, 9)),
    "diode": formula("i * (exp(v / k) - 1)", i=(1, 3), v=(0.2, 2), k=(1, 2)),
    "two-body": formula("(a - b) / (a + b) * g", a=(1, 9), b=(1, 9), g=(2, 12)),
}
