"""A run file, as users read it."""

from dataclasses import dataclass
from typing import Any

from shortlaw.api.programs import Program
from shortlaw.api.results import Searched, Step
from shortlaw.store.files import PathLike
from shortlaw.store.runs import Stored, read_run


@dataclass(frozen=True, repr=False)
class Run:
    """A search as `out=` stored it. The data itself is not in the file."""

    options: dict[str, Any]
    data: dict[str, Any]
    """Its fingerprint, and what kind of data it was."""
    searched: Searched
    """`stopped` is "unfinished" if the search was still going when the file was written."""
    ranked: tuple[Step, ...]
    """The leader, then the best of other structures."""
    records: tuple[Step, ...]
    history: tuple[Step, ...]
    result: dict[str, Any] | None
    """What `discover --json` printed. None while the run is unfinished."""
    earlier: tuple[dict[str, Any], ...]
    """What other versions of shortlaw had searched, before this one took the run over."""

    @staticmethod
    def read(path: PathLike) -> "Run":
        """Raises StoreError if the file is damaged, or of a later format."""
        file = read_run(path)
        content, names = file.content, tuple(file.content["data"]["inputs"])

        def steps(programs: list[Stored]) -> tuple[Step, ...]:
            return tuple(Step(Program(one.term, names), one.data_bits, one.effort) for one in programs)

        searched = content["searched"] | {"stopped": content["searched"]["stopped"] or "unfinished"}
        return Run(
            content["options"],
            content["data"],
            Searched(*(searched[name] for name in Searched._fields)),
            steps(file.ranked),
            steps(file.records),
            steps(file.history),
            content["result"],
            tuple(content["earlier"]),
        )

    @property
    def program(self) -> Program:
        return self.ranked[0].program

    @property
    def total_bits(self) -> int:
        return self.ranked[0].total_bits

    def to_json(self) -> dict[str, Any]:
        """The fields of `inspect PROGRAM` for the leader, and those of `discover` that are known."""
        lists = {"runners_up": self.ranked[1:], "history": self.history, "records": self.records}
        so_far = self.ranked[0].to_json() | {
            name: [*map(Step.to_json, steps)] for name, steps in lists.items()
        }
        so_far |= {name: self.data.get(name) for name in ("n", "column", "resolution", "labels")}
        so_far |= {"searched": self.searched._asdict(), "omitted": ["certificate", "summary"]}
        about = {"options": self.options, "data": self.data, "earlier": list(self.earlier)}
        return self.program.to_json() | (self.result or so_far) | about

    def __repr__(self) -> str:
        return f"<Run {self.program}: {self.total_bits} bits in all, at effort {self.searched.effort:g}>"
