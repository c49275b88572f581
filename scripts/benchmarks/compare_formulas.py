"""shortlaw beside pyoperon on textbook formulas with 1% noise, at equal time and cores. It needs `bench`.

An answer *contains* the true form if refitting its constants to exact values leaves no error. It *is* the
true form if it also mentions the inputs at most once more often than the textbook does.

python scripts/benchmarks/compare_formulas.py --formulas standard --seconds 10
"""

import argparse
import time

import numpy as np
import sympy
from scipy.optimize import least_squares
from textbook_formulas import FURTHER, STANDARD

import shortlaw

FORMULAS = STANDARD | FURTHER
GROUPS = {"standard": STANDARD, "further": FURTHER, "all": FORMULAS}
CENTRES = {
    **dict.fromkeys(["normal", "laplace", "logistic", "cauchy"], lambda centre, scale: centre),
    "student": lambda df, centre, scale: centre,
    "gamma": lambda shape, scale: shape * scale,
    "e": sympy.E,
}


def by_shortlaw(formula, inputs, y, sd, options):
    """Its answer as text and as an expression, and the seconds that it took."""
    started = time.perf_counter()
    budget = {"effort": options.effort} if options.effort else {"seconds": options.seconds}
    text = str(shortlaw.discover(y, given=inputs, workers=options.cores, **budget).program)
    seconds = time.perf_counter() - started
    try:
        return text, sympy.sympify(text, CENTRES | formula.symbols), seconds
    except (sympy.SympifyError, TypeError):  # A law with `if` or `let`.
        return text, None, seconds


def by_operon(formula, inputs, y, sd, options):
    """It is told the size of the noise, and picks from its front by description length."""
    from pyoperon.sklearn import SymbolicRegressor

    model = SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,constant,variable,square,sqrt,exp,log,sin,cos,pow",
        objectives=["r2", "length"],
        optimizer_iterations=5,
        max_length=25,
        generations=10**6,
        max_evaluations=10**9,
        max_time=round(options.seconds),
        n_threads=options.cores,
        random_state=options.seed,
    )
    started = time.perf_counter()
    # It works in single precision, so it gets the output in units near 1, which changes no form.
    unit = np.abs(y).mean()
    model.set_params(uncertainty=[float(sd / unit)]).fit(np.array(list(inputs.values())).T, y / unit)
    seconds, text = time.perf_counter() - started, model.get_model_string(model.model_, 9, list(inputs))
    expression = unit * sympy.sympify(text, formula.symbols)
    return str(sympy.N(expression, 3)), expression, seconds


def judge(expression, formula, rng):
    """Whether it contains the true form, and whether it is that form."""
    starts, symbols = {}, list(formula.symbols.values())
    if expression is None or expression.atoms(sympy.core.function.AppliedUndef):
        return False, False

    def freed(part, is_exponent=False):
        if not part.is_number:
            return (
                part.func(*(freed(x, part.is_Pow and k == 1) for k, x in enumerate(part.args)))
                if part.args
                else part
            )
        if is_exponent and part.is_Integer:
            return part
        starts[constant := sympy.Dummy()] = float(part)
        return constant

    template = freed(expression)
    model = sympy.lambdify([*symbols, *starts], template)
    inputs, exact = formula.draw(300, rng)

    def errors(factors):
        found = model(*inputs.values(), *(factors * np.array(list(starts.values()))))
        return np.nan_to_num((found - exact) / exact.std(), nan=1e3, posinf=1e3, neginf=1e3)

    with np.errstate(all="ignore"):
        best = (
            least_squares(errors, np.ones(len(starts)), xtol=1e-14, ftol=1e-14, gtol=1e-14, max_nfev=300).x
            if starts
            else np.ones(0)
        )
        contains = bool(np.abs(errors(best)).max() < 1e-6)

    def mentions(part):
        return sum(node in symbols for node in sympy.preorder_traversal(part))

    return contains, contains and mentions(expression) <= mentions(formula.expression) + 1


def noise_alone(options):
    """How many of ten data sets whose output ignores the inputs come back with a formula."""
    rng, found = np.random.default_rng(options.seed), 0
    for trial in range(10):
        inputs = {name: rng.uniform(1, 5, options.rows).round(3) for name in "abc"[: 1 + trial % 3]}
        y = (rng.normal(10, 2, options.rows) if trial % 2 else rng.exponential(3, options.rows)).round(3)
        text, expression, _ = by_shortlaw(FORMULAS["law-of-cosines"], inputs, y, None, options)
        found += expression is None or bool(expression.free_symbols)
        print(f"noise {trial}: {text}", flush=True)
    print(f"shortlaw: a formula for {found} of 10 sets of pure noise")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    tools = {"shortlaw": by_shortlaw, "pyoperon": by_operon}
    names = [*GROUPS, *FORMULAS, "noise"]
    parser.add_argument(
        "--formulas",
        nargs="+",
        choices=names,
        default=["standard"],
        metavar="NAME",
        help="standard (the default), further, all, noise, or names from textbook_formulas.py",
    )
    parser.add_argument("--tools", nargs="+", choices=tools, default=list(tools))
    parser.add_argument(
        "--noise",
        choices=["added", "proportional"],
        default="added",
        help="1%% of the spread, or of each value",
    )
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--effort", type=float, help="for shortlaw, in place of the seconds")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    shortlaw.discover(
        [1, 2, 4, 8], given=[1, 2, 3, 4], effort=0.1, workers=1
    )  # Loads the kernels, off the clock.
    if "noise" in options.formulas:
        return noise_alone(options)
    chosen = dict.fromkeys(name for choice in options.formulas for name in GROUPS.get(choice, [choice]))
    tally = {tool: np.zeros(3) for tool in options.tools}
    for name in chosen:
        formula, rng = FORMULAS[name], np.random.default_rng([options.seed, list(FORMULAS).index(name)])
        inputs, exact = formula.draw(options.rows, rng)
        sd = 0.01 * (np.abs(exact) if options.noise == "proportional" else exact.std())
        y = np.array([float(f"{value:.6g}") for value in exact + sd * rng.normal(size=options.rows)])
        for tool in options.tools:
            text, expression, seconds = tools[tool](formula, inputs, y, np.mean(sd), options)
            contains, is_true = judge(expression, formula, np.random.default_rng(options.seed))
            tally[tool] += contains, is_true, seconds
            verdict = "true" if is_true else "contains" if contains else "no"
            print(f"{name:18} {tool:8} {verdict:8} {seconds:5.1f} s  {text[:150]}", flush=True)
    for tool, (contains, is_true, seconds) in tally.items():
        found = f"the true form for {is_true:.0f} of {len(chosen)}; contains it for {contains:.0f}"
        print(f"{tool}: {found}; {seconds / len(chosen):.1f} s each")
    return None


if __name__ == "__main__":
    main()
