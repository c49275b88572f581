"""Give it data; it returns the shortest program that explains the data."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shortlaw.errors import ClusterError, DataError, InputError, ProgramError, StoreError

if TYPE_CHECKING:
    from shortlaw import information
    from shortlaw.api.algorithmic import Complexity, complexity
    from shortlaw.api.comparison import compare
    from shortlaw.api.discovery import discover
    from shortlaw.api.encoding import decode, encode
    from shortlaw.api.filling import fill
    from shortlaw.api.forecasts import Forecast
    from shortlaw.api.joint.programs import JointProgram
    from shortlaw.api.joint.results import JointResult, JointRun
    from shortlaw.api.joint.scoring import JointScore
    from shortlaw.api.programs import Law, Program, programs
    from shortlaw.api.results import Result
    from shortlaw.api.runs import Run
    from shortlaw.api.sampling import sample
    from shortlaw.api.scores import Score
    from shortlaw.api.scoring import score, trace
    from shortlaw.api.tables import table
    from shortlaw.api.two_stage import TwoStageCode
    from shortlaw.data.files import read_observations as read
    from shortlaw.data.observations import Observations
    from shortlaw.data.values import observe
    from shortlaw.report.page import write_report

__all__ = [
    "ClusterError",
    "Complexity",
    "DataError",
    "Forecast",
    "InputError",
    "JointProgram",
    "JointResult",
    "JointRun",
    "JointScore",
    "Law",
    "Observations",
    "Program",
    "ProgramError",
    "Result",
    "Run",
    "Score",
    "StoreError",
    "TwoStageCode",
    "compare",
    "complexity",
    "decode",
    "discover",
    "encode",
    "fill",
    "information",
    "observe",
    "programs",
    "read",
    "sample",
    "score",
    "table",
    "trace",
    "write_report",
]

# Each name is imported on first use, so that the command line starts quickly.
_HOMES = {
    "Complexity": "api.algorithmic",
    "complexity": "api.algorithmic",
    "compare": "api.comparison",
    "table": "api.tables",
    "discover": "api.discovery",
    "encode": "api.encoding",
    "decode": "api.encoding",
    "Forecast": "api.forecasts",
    "Run": "api.runs",
    "TwoStageCode": "api.two_stage",
    "fill": "api.filling",
    "JointProgram": "api.joint.programs",
    "JointResult": "api.joint.results",
    "JointRun": "api.joint.results",
    "JointScore": "api.joint.scoring",
    "Law": "api.programs",
    "Program": "api.programs",
    "programs": "api.programs",
    "Result": "api.results",
    "sample": "api.sampling",
    "Score": "api.scores",
    "score": "api.scoring",
    "trace": "api.scoring",
    "read": "data.files",
    "Observations": "data.observations",
    "observe": "data.values",
    "write_report": "report.page",
}


def __getattr__(name: str) -> Any:
    if name == "information":
        return import_module("shortlaw.information")
    if name not in _HOMES:
        raise AttributeError(f"module 'shortlaw' has no attribute {name!r}")
    return getattr(import_module(f"shortlaw.{_HOMES[name]}"), "read_observations" if name == "read" else name)


def __dir__() -> list[str]:
    return __all__
