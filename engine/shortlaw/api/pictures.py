"""The picture of a search, for results and runs. Importing this module imports matplotlib."""

from collections.abc import Sequence

from shortlaw.api.findings import Searched, Step
from shortlaw.api.scores import sum_text
from shortlaw.inference.evidence import Saving
from shortlaw.plots import searches
from shortlaw.plots.canvas import Heading, Picture
from shortlaw.store.files import PathLike


def search_picture(
    ranked: Sequence[Step],
    records: Sequence[Step],
    history: Sequence[Step],
    searched: Searched,
    evidence: Sequence[Saving],
    path: PathLike | None,
    force: bool,
) -> Picture:
    def points(steps: Sequence[Step]) -> list[searches.PlottedProgram]:
        return [searches.PlottedProgram(one.program.bits, one.data_bits, one.effort or 0.0) for one in steps]

    winner, rival = ranked[0], str(ranked[1].program) if evidence else ""
    lists = points(ranked), points(records), points(history)
    course = searches.Course(*lists, searched.complete_bits, searched.effort, rival, evidence)
    heading = Heading(str(winner.program), f"The winner takes {sum_text(winner)}")
    return searches.search_picture(course, heading).saved(path, force)
