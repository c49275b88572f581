"""What a search returns."""

from typing import TYPE_CHECKING, cast

from shortlaw.api.findings import Findings
from shortlaw.api.programs import Law, Program
from shortlaw.api.wording import result_html, result_text
from shortlaw.errors import InputError
from shortlaw.inference.new_rows import reads_only_inputs
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.language.needs import needs_context

if TYPE_CHECKING:
    from shortlaw.plots.canvas import Picture
    from shortlaw.store.files import PathLike


class Result(Findings):
    """The winner of a search, with what it beat and what was searched. It prints and plots itself."""

    @property
    def law(self) -> Law:
        """The winner as a distribution; for ordered data, that of the next observation."""
        if not needs_context(self.program.term):
            return Law(self.program)
        return cast(Law, self.predict(program=self.program))

    def plot_search(self, path: "PathLike | None" = None, *, force: bool = False) -> "Picture":
        """The frontier, the history and the evidence, as a matplotlib figure. `path` saves it too."""
        from shortlaw.api.pictures import search_picture

        return search_picture(
            self.ranked, self.records, self.history, self.searched, self.evidence, path, force
        )

    def plot_effects(self, path: "PathLike | None" = None, *, force: bool = False) -> "Picture":
        """The predictive law along each input, with a band; and a check of its calibration."""
        from shortlaw.plots.effects import effects_picture

        if not self.effects or not any(map(reads_only_inputs, self.predictive_law.members[:1])):
            raise InputError("Effects are drawn for a law that depends on inputs, and on nothing else.")
        return effects_picture(self.predictive_law, self.data, self.effects).saved(path, force)

    @property
    def _predictor(self) -> Program:
        return self.fitted

    @property
    def _predictive_law(self) -> PredictiveLaw | None:
        return self.predictive_law

    def __str__(self) -> str:
        return result_text(self)

    def _repr_html_(self) -> str:
        return result_html(self)
