"""What the search of a table returns, and what a run file keeps of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from shortlaw.api.findings import Searched, Step
from shortlaw.api.joint.laws import Predictor
from shortlaw.api.joint.programs import ColumnLaw, JointProgram
from shortlaw.api.joint.scoring import JointScore, bits_text, columns_table, graph
from shortlaw.api.joint.wording import inspection_text, links_text, program_text, searched_text, table_text
from shortlaw.api.scores import sum_text
from shortlaw.api.wording import UNCERTIFIED, counted, paragraph, table
from shortlaw.inference.joint.conditionals import JointLaw
from shortlaw.language.joint_text import Columns
from shortlaw.store.files import PathLike
from shortlaw.store.joint_runs import read_joint_run
from shortlaw.store.runs import RunFile

if TYPE_CHECKING:
    from shortlaw.plots.canvas import Picture

COVERS = "orders of the columns, their parents and their laws"


@dataclass(frozen=True, repr=False)
class JointResult(JointScore, Predictor):
    """The shortest joint law found. It predicts with a sum of laws for each column, as a `Result` does."""

    law: JointLaw
    searched: Searched
    history: tuple[Step, ...]
    alone: dict[str, float]
    """By column, the bits of the best law found for it that reads no other."""
    omitted: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[ColumnLaw, ...]:
        return self.program.columns

    def to_json(self) -> dict[str, Any]:
        fields = super().to_json()
        for own in fields["columns"]:
            own["alone_bits"] = self.alone[own["name"]]
        history = [{"total_bits": step.total_bits, "effort": step.effort} for step in self.history]
        return fields | {
            "history": history,
            "searched": self.searched._asdict(),
            "omitted": list(self.omitted),
        }

    def __str__(self) -> str:
        return result_text(self, self.alone, self.searched, self.omitted)

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True, repr=False)
class JointRun(Predictor):
    """The search of a table as `out=` stored it. The table itself is not in the file."""

    program: JointProgram
    data_bits: float
    law: JointLaw
    searched: Searched
    options: dict[str, Any]
    data: dict[str, Any]
    result: dict[str, Any] | None
    """What `discover --json` printed. None while the run is unfinished."""

    @staticmethod
    def of(file: RunFile, path: PathLike) -> "JointRun":
        (joint, law), content = read_joint_run(file, path), file.content
        naming = Columns(tuple(one.name for one in law.fields), tuple(one.labels for one in law.fields))
        searched = content["searched"] | {
            "stopped": content["searched"]["stopped"] or "unfinished",
            "covers": COVERS,
        }
        return JointRun(
            JointProgram(joint, naming),
            content["frontier"]["ranked"][0]["data_bits"],
            law,
            Searched(*(searched[name] for name in Searched._fields)),
            *(content[name] for name in ("options", "data", "result")),
        )

    @property
    def leader(self) -> Step:
        return Step(self.program, self.data_bits)

    @property
    def total_bits(self) -> int:
        return self.leader.total_bits

    def plot(self, path: PathLike | None = None, *, force: bool = False) -> "Picture":
        """As `JointResult.plot`."""
        return graph(self.program, path, force)

    def to_json(self) -> dict[str, Any]:
        so_far = {"data_bits": self.data_bits, "total_bits": self.total_bits, "n": self.data["n"]}
        so_far |= {"searched": self.searched._asdict(), "omitted": ["certificate", "summary"]}
        return self.program.to_json() | (self.result or so_far) | {"options": self.options, "data": self.data}

    def __str__(self) -> str:
        notes = f"{sum_text(self.leader)}, on {self.data['n']:,} rows.", searched_text(self.searched)
        return "\n".join([inspection_text(self.program), "", *(paragraph(note, "  ") for note in notes)])

    def __repr__(self) -> str:
        return f"<JointRun of {len(self.law.fields)} columns: {self.total_bits} bits in all>"


def result_notes(
    score: JointScore, alone: Mapping[str, float], searched: Searched, omitted: Sequence[str]
) -> list[str]:
    joint = score.program.joint
    frame = len(replace(joint, classes=None).frame_bits())
    saved = round(frame + sum(alone.values()) - score.program_bits - (score.data_bits or 0))
    notes = [f"Saves {counted(saved, 'bit')} against independent columns."] * (saved > 0)
    return [
        *notes,
        table_text(score.data),
        searched_text(searched),
        *[UNCERTIFIED] * ("certificate" in omitted),
    ]


def result_text(
    score: JointScore, alone: Mapping[str, float], searched: Searched, omitted: Sequence[str]
) -> str:
    notes = "\n".join(paragraph(note, "  ") for note in result_notes(score, alone, searched, omitted))
    parts = f"{program_text(score.program)}\n{bits_text(score)}", links_text(score.program)
    return "\n\n".join(filter(None, [*parts, table(*columns_table(score, alone)), notes]))
