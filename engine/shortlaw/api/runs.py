"""A run file, as users read it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from shortlaw.api.findings import Searched, Step
from shortlaw.api.programs import Law, Program
from shortlaw.errors import StoreError
from shortlaw.inference.evidence import Saving
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.search.problem import Vocabulary
from shortlaw.store.files import PathLike, named
from shortlaw.store.predictive import stored_predictive
from shortlaw.store.runs import Stored, input_labels, read_run

if TYPE_CHECKING:
    from shortlaw.api.joint.results import JointRun
    from shortlaw.api.prediction import Predictions
    from shortlaw.plots.canvas import Picture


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
    evidence: tuple[Saving, ...]
    """As `Result.evidence`. Empty while the run is unfinished."""
    predictive_law: PredictiveLaw
    """While the run is unfinished, it is the leader alone."""

    @staticmethod
    def read(path: PathLike) -> "Run | JointRun":
        """Raises StoreError if the file is damaged, or of a later format."""
        if (file := read_run(path)).is_joint:
            from shortlaw.api.joint.results import JointRun

            return JointRun.of(file, path)
        content, names = file.content, tuple(file.content["data"]["inputs"])
        labels = tuple(content["data"].get("labels") or ()) or None
        of_inputs = tuple(tuple(own or ()) or None for own in input_labels(content))

        def steps(programs: list[Stored]) -> tuple[Step, ...]:
            return tuple(
                Step(Program(one.term, names, labels, of_inputs), one.data_bits, one.effort)
                for one in programs
            )

        # A file that does not say what its search covered comes from one that took all laws.
        words = Vocabulary(
            ordered=bool(content["data"].get("ordered")), families=bool(content["options"].get("families"))
        )
        searched = (
            {"covers": str(words)}
            | content["searched"]
            | {"stopped": content["searched"]["stopped"] or "unfinished"}
        )
        result = content["result"] and dict(content["result"])
        savings = result.pop("evidence", ()) if result else ()
        try:
            evidence = [Saving(str(x["where"]), int(x["observations"]), float(x["bits"])) for x in savings]
        except (TypeError, KeyError, ValueError, OverflowError):
            raise StoreError(f"{named(path)} is a damaged or altered run file: see its evidence.") from None
        try:
            law = stored_predictive(content, file.ranked[0].term, of_inputs)
        except (TypeError, LookupError, ValueError, ArithmeticError):
            raise StoreError(
                f"{named(path)} is a damaged or altered run file: see its predictive law."
            ) from None
        return Run(
            content["options"],
            content["data"],
            Searched(*(searched[name] for name in Searched._fields)),
            steps(file.ranked),
            steps(file.records),
            steps(file.history),
            result,
            tuple(content["earlier"]),
            tuple(evidence) if file.ranked[1:] else (),
            law,
        )

    @property
    def program(self) -> Program:
        return cast(Program, self.ranked[0].program)

    @property
    def total_bits(self) -> int:
        return self.ranked[0].total_bits

    def predict(self, inputs: Any = None) -> "Law | Predictions":
        """As `Result.predict`, for a law that reads nothing but its inputs."""
        from shortlaw.api.prediction import predict

        return predict(self.predictive_law, self.program.term, None, inputs)

    def plot_search(self, path: PathLike | None = None, *, force: bool = False) -> "Picture":
        """As `Result.plot_search`."""
        from shortlaw.api.pictures import search_picture

        return search_picture(
            self.ranked, self.records, self.history, self.searched, self.evidence, path, force
        )

    def to_json(self) -> dict[str, Any]:
        """The fields of `inspect PROGRAM` for the leader, and those of `discover` that are known."""
        lists = {"runners_up": self.ranked[1:], "history": self.history, "records": self.records}
        so_far = self.ranked[0].to_json() | {
            name: [*map(Step.to_json, steps)] for name, steps in lists.items()
        }
        so_far |= {name: self.data.get(name) for name in ("n", "column", "resolution", "labels")}
        so_far |= {"searched": self.searched._asdict(), "omitted": ["certificate", "summary"]}
        about = {"options": self.options, "data": self.data, "earlier": list(self.earlier)}
        about |= {"evidence": [one._asdict() for one in self.evidence]}
        return self.program.to_json() | (self.result or so_far) | about

    def __repr__(self) -> str:
        return f"<Run {self.program}: {self.total_bits} bits in all, at effort {self.searched.effort:g}>"
