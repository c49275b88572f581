"""Keeps a search in its run file: takes it up from there, and writes it back as it goes."""

import json
import logging
import math
import os
import pickle
import time
from dataclasses import asdict, replace

from shortlaw.data.observations import Observations, complete_rows
from shortlaw.errors import StoreError
from shortlaw.inference.predictive import PredictiveLaw
from shortlaw.runtime.source_digest import engine_digest
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, Stop
from shortlaw.search.state import Leader, Standing, State
from shortlaw.search.tasks import Try
from shortlaw.store.files import PathLike, check_output, holds_something, is_stream, named, write_whole
from shortlaw.store.fingerprints import fingerprint
from shortlaw.store.predictive import predictive_json
from shortlaw.store.runs import Json, RunFile, data_json, options_json, read_run, run_text, standing_json

_SHORTEST_WAIT, _LONGEST_WAIT, _WAITING_SHARE = 2.0, 60.0, 0.05
"""The seconds between two writes are this share of the time so far, within these limits."""
_WAIT_A_WRITE = 150
"""And at least so many times as long as a write takes."""
_NO_DATA = Observations((), ())
_FLAGS = {"tries": "try", "max_bits": "max-bits"}
_log = logging.getLogger(__name__)


class Checkpoint:
    def __init__(
        self, path: PathLike, problem: Problem, budget: Budget | None, resume: bool, force: bool
    ) -> None:
        """Refuses to go on wherever that could lose a file. Resuming needs no budget: the run has its own."""
        check_output(path)
        if is_stream(path):
            raise StoreError(f"A run is written again and again, so {named(path)} must be an ordinary file.")
        if resume and not holds_something(path):
            raise StoreError(f"There is no run to resume in {named(path)}. To start one, leave out --resume.")
        self._path, self._problem, self._resume = path, problem, resume
        self._options, self._data = options_json(problem), data_json(problem.data)
        self._signature = self._signature_now()
        self._old = self._same_run() if holds_something(path) and (resume or not force) else None
        self.budget = budget or self._old_budget()
        self._earlier: list[Json] = self._old.content["earlier"] if self._old and resume else []
        self._least_effort = 0.0
        """A search that starts over writes nothing until it has caught up with the file."""
        if self._old and not resume:
            self._least_effort = self._old.effort_reached
            self.budget = replace(self.budget, settles_from=max(self.budget.settles_from, self._least_effort))
            is_timed = self.budget.seconds < math.inf
            if self._old.content["earlier"] or (0 if is_timed else self.budget.effort) < self._least_effort:
                raise StoreError(
                    f"{named(path)} holds a run of effort {self._old.content['searched']['effort']:g}, which "
                    "this one may not reach. Continue it with --resume, give --out another name, or "
                    "replace it with --force."
                )
        self._started = self._due = time.monotonic()
        self._snapshot, self._effort_reached = b"", 0.0

    def _same_run(self) -> RunFile:
        remedy = "" if self._resume else " It is left as it is: give --out another name, or say --force."
        try:
            old = read_run(self._path)
        except StoreError as error:
            raise StoreError(f"{error}{remedy}") from None
        # Release 0.1.0 left out the rows that lack an input.
        same = self._data["fingerprint"], fingerprint(complete_rows(self._problem.data))
        if (data := old.content["data"])["fingerprint"] not in same:
            width = data.get("resolution")
            cells = f", at --resolution {width}" if width and width != self._data["resolution"] else ""
            raise StoreError(
                f"{named(self._path)} holds a run on other data ({data['n']:,} observations{cells})."
                + (remedy or " To resume it, give the same file and the same data options.")
            )
        for name, default in options_json(Problem(self._problem.data)).items():
            if (stored := old.content["options"].get(name, default)) != self._options[name]:
                raise StoreError(
                    f"{named(self._path)} holds a run with another --{_FLAGS.get(name, name)}: "
                    f"{json.dumps(stored)[:200]}.{remedy or ' To resume it, give the same search options.'}"
                )
        return old

    def _old_budget(self) -> Budget:
        assert self._old is not None
        options = self._old.content["options"]
        return Budget(**{name: options[name] for name in asdict(Budget()) if options.get(name) is not None})

    def start(self) -> State:
        """The state to search from. A new run is written at once, so that a fault shows before the work."""
        if self._old is None or not self._resume:
            state = State.start(self._problem)
        elif (self._old.content["place"]["engine"], self._old.content["data"]["fingerprint"]) != (
            engine_digest(),
            self._data["fingerprint"],
        ):
            state = self._afresh(self._old)
        else:
            state = self._continued(self._old)
        self._take_snapshot(state)
        if self._old is None:
            self.save()
        self._due = time.monotonic() + _SHORTEST_WAIT
        return state

    def _continued(self, old: RunFile) -> State:
        from shortlaw.store import places  # Only a search with a run file needs msgspec.

        try:
            state = places.restored(old.content["place"]["nodes"], self._problem)
        except ValueError as error:
            raise StoreError(f"The search's place in {named(self._path)} is damaged: {error}.") from None
        self._effort_reached = old.effort_reached
        return state

    def _afresh(self, old: RunFile) -> State:
        """The stored programs are scored again, since nothing that another engine found is taken on trust."""
        _log.warning(
            "%s comes from another version of shortlaw. Its best programs are kept, "
            "but the search starts again from them, and counts its effort from 0.",
            named(self._path),
        )
        state, problem = State.start(self._problem), self._problem
        for term in dict.fromkeys(stored.term for stored in (*old.ranked, *old.records)):
            state.frontier.add(Try(term).run(problem, state.frontier).entries, problem)
        if (leader := state.frontier.ranked[0]).codeword != state.history[0].entry.codeword:
            state.history.append(Leader(leader, 0.0))
        self._earlier = [*self._earlier, {name: old.content[name] for name in ("searched", "history")}]
        return state

    def note(self, state: State) -> None:
        """To be called between rounds. A write that fails now may succeed later, so the search goes on."""
        self._take_snapshot(state)
        if (began := time.monotonic()) >= self._due:
            try:
                self.save()
            except StoreError as error:
                _log.warning("%s The search goes on.", error)
            now = time.monotonic()
            wait = min(max(_WAITING_SHARE * (now - self._started), _SHORTEST_WAIT), _LONGEST_WAIT)
            self._due = now + max(wait, _WAIT_A_WRITE * (now - began))

    def _take_snapshot(self, state: State) -> None:
        """Ctrl-C can leave the state in the middle of a round. This copy never leaves the process."""
        self._snapshot = pickle.dumps(replace(state, problem=Problem(_NO_DATA)))

    def save(
        self,
        stop: Stop | None = None,
        result: Json | None = None,
        shown: Standing | None = None,
        law: PredictiveLaw | None = None,
    ) -> None:
        """Writes the run as it stood after the last whole round. `shown` is that standing, once certified."""
        from shortlaw.store import places

        state = replace(pickle.loads(self._snapshot), problem=self._problem)
        if state.effort < self._least_effort and stop not in (Stop.PROVED, Stop.EXHAUSTED):
            return
        if self._signature_now() not in (self._signature, None):
            raise StoreError(
                f"Something else has written {named(self._path)} meanwhile. It is left as it is."
            )
        limits = asdict(self.budget) | {"effort": max(self.budget.effort, self._effort_reached)}
        parts = {
            "options": self._options | {name: x if x < math.inf else None for name, x in limits.items()},
            "data": self._data,
            "result": result,
            "predictive_law": law and predictive_json(law),
            "earlier": self._earlier,
            "place": {"engine": engine_digest(), "nodes": places.flattened(state)},
        }
        parts |= standing_json(shown or state.standing(), self._problem, stop and str(stop))
        text = run_text(parts).encode()
        try:
            write_whole(self._path, [text])
        finally:
            self._signature = self._signature_now()
        _log.info("wrote %d bytes at effort %g", len(text), state.effort)

    def _signature_now(self) -> tuple[int, int, int] | None:
        try:
            status = os.stat(self._path)
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns
