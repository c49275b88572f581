"""Pictures of scores, results and runs. Importing this module imports matplotlib."""

from collections.abc import Sequence

from shortlaw.api.results import Searched, Step
from shortlaw.api.scoring import Score
from shortlaw.api.wording import bits_text, sum_text
from shortlaw.errors import ProgramError
from shortlaw.machine.exact.run import Status
from shortlaw.plots import fits, searches
from shortlaw.plots.canvas import Heading, Picture
from shortlaw.search.summary.evidence import Saving
from shortlaw.store.files import PathLike


def fit_picture(score: Score, path: PathLike | None, force: bool) -> Picture:
    if score.status is Status.INVALID:
        raise ProgramError(f"There is no law to plot. The program is invalid: {score.reason}.")
    heading = Heading(str(score.program), f"{score.n:,} observations. {bits_text(score)}")
    return _kept(fits.fit_picture(score.program.term, score.data, heading), path, force)


def search_picture(
    ranked: Sequence[Step],
    records: Sequence[Step],
    history: Sequence[Step],
    searched: Searched,
    evidence: Sequence[Saving],
    path: PathLike | None,
    force: bool,
) -> Picture:
    def points(steps: Sequence[Step]) -> list[searches.Point]:
        return [searches.Point(one.program.bits, one.data_bits, one.effort or 0.0) for one in steps]

    winner, rival = ranked[0], str(ranked[1].program) if evidence else ""
    lists = points(ranked), points(records), points(history)
    course = searches.Course(*lists, searched.complete_bits, searched.effort, rival, evidence)
    heading = Heading(str(winner.program), f"The winner takes {sum_text(winner)}")
    return _kept(searches.search_picture(course, heading), path, force)


def _kept(picture: Picture, path: PathLike | None, force: bool) -> Picture:
    if path is not None:
        picture.save(path, force=force)
    return picture
