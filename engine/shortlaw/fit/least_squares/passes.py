"""A formula's values and derivatives on all rows at once. Nothing here is exact: it only proposes.

A formula is a table of instructions (op, a, b, c), operands first.
"""

import math

import numpy as np

from shortlaw.fit.least_squares.elementary import exps, logs, sines
from shortlaw.machine.fast import balls
from shortlaw.machine.fast.jit import compiled, linked
from shortlaw.machine.fast.layout import AnyMatrix, Floats, Matrix, Places, Vector

VARIABLE, CONSTANT, PARAMETER, ADD, MULTIPLY, POWER, EXP, LOG, SIN, COS, LESS, EQUAL, SELECT, FUNCTION = (
    range(14)
)
"""A constant's value is its a. So is a parameter's, whose b is 1 if the formula is linear in it.

FUNCTION + k applies the fast machine's opcode k.
"""


@compiled
def _power(x: Floats, y: Floats, p: float, out: Floats) -> None:
    """x to the y. If y is a constant, p is its value."""
    if p == 2 or p == 3:
        for i in range(len(x)):
            out[i] = x[i] * x[i] * (x[i] if p == 3 else 1.0)
    elif p == -1 or p == -2:
        for i in range(len(x)):
            out[i] = 1 / (x[i] * (x[i] if p == -2 else 1.0))
    elif abs(p) == 0.5:
        for i in range(len(x)):
            out[i] = math.sqrt(x[i]) if p > 0 else 1 / math.sqrt(x[i])
    elif p == np.rint(p):
        for i in range(len(x)):
            out[i] = math.pow(x[i], p)
    else:
        logs(x, out)
        for i in range(len(x)):
            out[i] *= y[i]
        exps(out, out)


@linked
def forward(code: Matrix, columns: AnyMatrix, values: Matrix, moves: Places, is_first: bool) -> int:
    """Runs the instructions that a parameter moves, or at first all. Returns the work for one row."""
    work = 0
    for k in range(len(code)):
        op, out = int(code[k, 0]), values[k]
        a, b, c = (0, 0, 0) if op < ADD else (int(code[k, 1]), int(code[k, 2]), int(code[k, 3]))
        if is_first:
            moves[k] = op == PARAMETER or (op >= ADD and (moves[a] or moves[b] or moves[c]))
        elif not moves[k]:
            continue
        x, y, work = values[a], values[b], work + (5 if POWER <= op <= COS else 1)
        if op == VARIABLE:
            column = columns[int(code[k, 1])]
            for i in range(len(out)):
                out[i] = column[i]
        elif op <= PARAMETER:
            number = code[k, 1]
            for i in range(len(out)):
                out[i] = number
        elif op == ADD:
            for i in range(len(out)):
                out[i] = x[i] + y[i]
        elif op == MULTIPLY:
            for i in range(len(out)):
                out[i] = x[i] * y[i]
        elif op == POWER:
            _power(x, y, code[b, 1] if code[b, 0] == CONSTANT else math.nan, out)
        elif op == EXP:
            exps(x, out)
        elif op == LOG:
            logs(x, out)
        elif op <= COS:
            sines(x, 1.0 * (op == COS), out)
        elif op >= FUNCTION:
            work += 30
            for i in range(len(out)):
                out[i] = balls.apply(op - FUNCTION, x[i], 0.0, 0.0, 0.0)[0]
        elif op == SELECT:
            otherwise = values[c]
            for i in range(len(out)):
                yes, no = y[i], otherwise[i]
                out[i] = yes if x[i] else no
        else:
            for i in range(len(out)):
                out[i] = 1.0 * (x[i] < y[i] if op == LESS else x[i] == y[i])
    return work


@linked
def backward(code: Matrix, values: Matrix, slopes: Matrix, moves: Places, weights: Vector) -> None:
    """The slope of the weighted result in the value of each instruction that moves. A formula is a tree."""
    last = slopes[len(code) - 1]
    for i in range(len(weights)):
        last[i] = weights[i]
    for k in range(len(code) - 1, -1, -1):
        op = int(code[k, 0])
        if op < ADD or not moves[k]:
            continue
        a, b, c = int(code[k, 1]), int(code[k, 2]), int(code[k, 3])
        own, result, x, y, left, right = slopes[k], values[k], values[a], values[b], slopes[a], slopes[b]
        left_rows, right_rows = len(own) * moves[a], len(own) * moves[b]
        if op == ADD:
            for i in range(left_rows):
                left[i] = own[i]
            for i in range(right_rows):
                right[i] = own[i]
        elif op == MULTIPLY:
            for i in range(left_rows):
                left[i] = own[i] * y[i]
            for i in range(right_rows):
                right[i] = own[i] * x[i]
        elif op == POWER:
            for i in range(left_rows):
                slope = own[i] * y[i] * result[i] / x[i]
                left[i] = slope if x[i] else 0.0
            if right_rows and code[b, 0] != CONSTANT:
                logs(x, right)
                for i in range(right_rows):
                    slope = own[i] * result[i] * right[i]
                    right[i] = slope if x[i] > 0 else 0.0
        elif op == SELECT:
            otherwise = slopes[c]
            for i in range(len(own)):
                right[i], otherwise[i] = own[i] * x[i], own[i] * (1 - x[i])
        elif op <= LOG:
            for i in range(left_rows):
                slope = own[i] * result[i] if op == EXP else own[i] / x[i]
                left[i] = slope if own[i] else 0.0
        elif op <= COS:
            sines(x, 1.0 + (op == COS), left)
            for i in range(left_rows):
                left[i] *= own[i]
        elif op >= FUNCTION:
            for i in range(left_rows):
                nearer = x[i] * (1 - 1e-7) if x[i] else 1e-7
                change = balls.apply(op - FUNCTION, nearer, 0.0, 0.0, 0.0)[0] - result[i]
                left[i] = own[i] * change / (nearer - x[i]) if own[i] else 0.0
        else:
            for i in range(len(own)):
                left[i] = right[i] = 0.0
