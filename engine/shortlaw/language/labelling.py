"""Labels that source text writes by name, and the numbers that they stand for."""

from collections.abc import Sequence

from shortlaw.data.messages import listed, quoted
from shortlaw.language.names import OWN, LabelNames


class UnknownLabel(Exception):
    """Its text says what is wrong, and the parser adds where."""


class Labelling:
    """Without `known`, there is no data to ask, and labels are numbered as they come."""

    def __init__(self, known: LabelNames | None) -> None:
        self.is_open = known is None
        self.labels = {place: list(own) for place, own in (known or {}).items()}

    def number(self, place: int, label: str) -> int:
        if self.is_open and label not in self.labels.setdefault(place, []):
            self.labels[place].append(label)
        if place not in self.labels:
            column = "the observations are" if place == OWN else "this input holds"
            raise UnknownLabel(f"{quoted(label)} is a label, but {column} numbers.")
        if label not in self.labels[place]:
            raise UnknownLabel(f"there is no label {quoted(label)}. They are {listed(self.labels[place])}.")
        return self.labels[place].index(label)

    def order(self, place: int, keys: Sequence[str]) -> list[int]:
        """For each label in turn, the place of its entry among these."""
        numbers = [self.number(place, key) for key in keys]
        for number, label in enumerate(self.labels[place]):
            if numbers.count(number) != 1:
                raise UnknownLabel(
                    f"each label needs one entry, and {quoted(label)} has {numbers.count(number)}."
                )
        return sorted(range(len(keys)), key=numbers.__getitem__)

    def is_second_of_two(self, place: int, number: int) -> bool:
        """Then the input's own value says whether it has this label."""
        return not self.is_open and len(self.labels[place]) == 2 and number == 1
