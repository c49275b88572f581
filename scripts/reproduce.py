"""Runs the experiments of docs/experiments.md. Each writes a picture, and the table behind it.

python scripts/reproduce.py --quick --out figures
python scripts/reproduce.py revelation redundancy --out figures
"""

from importlib import import_module

from shortlaw import experiments

NAMES = (
    "revelation",
    "longer_laws",
    "sources",
    "leaders",
    "prediction",
    "coin_codes",
    "redundancy",
    "precision",
    "luck",
    "dovetailer",
    "families",
    "densities",
    "structure",
    "tutorial",
)


def main(arguments=None):
    experiments.main({name: import_module(f"experiments.{name}") for name in NAMES}, arguments)


if __name__ == "__main__":
    main()
