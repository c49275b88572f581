"""Whether `--try` reaches NIST's certified constants from holes alone.

python scripts/benchmarks/nist.py FOLDER

FOLDER holds certified.csv, and a CSV file for each of NIST's Statistical Reference Datasets for nonlinear
regression. A constant is reached if it agrees to four digits, or to a hundredth of its standard error.
"""

import argparse
import csv
import re
import time
from pathlib import Path

import numpy as np

import shortlaw


def pattern(model):
    """A constant that stands twice gets a name. Also returns the constants in the order of their holes."""
    left, right = model.removesuffix(" + e").split(" = ")
    formula = right.replace("[", "(").replace("]", ")").replace("**", "^")
    names = re.findall(r"b\d+", formula)
    shared = [name for name in dict.fromkeys(names) if names.count(name) > 1]
    formula = re.sub(r"b\d+", lambda match: match[0] if match[0] in shared else "?", formula)
    law = f"normal({formula}, ?)" if left == "y" else f"exp(normal({formula}, ?))"
    order = [int(name[1:]) - 1 for name in dict.fromkeys(names)]
    return "".join(f"let {name} = ? in " for name in shared) + law, order


def is_reached(row, folder):
    with open(folder / f"{row['name']}.csv") as file:
        header, *table = csv.reader(file)
    y, *inputs = zip(*table, strict=True)
    # NIST takes the values as exact, so their cells must be far narrower than the noise.
    noise = (float(row["rss"]) / len(y)) ** 0.5
    resolution = f"1e{int(np.floor(np.log10(noise))) - 4}"
    source, order = pattern(row["model"])
    given = dict(zip(header[1:], inputs, strict=True))
    result = shortlaw.discover(y, given=given, resolution=resolution, tries=[source], effort=0, workers=1)
    found = np.array([estimate.value for estimate in result.tried[0].parameters[: len(order)]])
    values, errors = (np.array(row[key].split(), float)[order] for key in ("parameters", "parameter_sd"))
    if len(found) < len(order):
        return False
    # Terms of one form may change places, and a constant that is only squared may change its sign.
    found, ranks = np.sort(np.abs(found)), np.argsort(np.abs(values))
    gaps = np.abs(found - np.abs(values[ranks]))
    return bool((gaps <= np.maximum(1e-4 * np.abs(values[ranks]), errors[ranks] / 100)).all())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, reached = parser.parse_args().folder, []
    with open(folder / "certified.csv") as file:
        for row in csv.DictReader(file):
            started = time.process_time()
            reached.append(is_reached(row, folder))
            seconds = time.process_time() - started
            print(f"{row['name']}: {'reached' if reached[-1] else 'missed'}, {seconds:.1f} s")
    print(f"{sum(reached)} of {len(reached)}")
