"""Keeps a search in its run file: takes it up from there, and writes it back as it goes."""

import copyreg
import io
import json
import logging
import math
import os
import pickle
import time
from abc import ABC, abstractmethod
from dataclasses import asdict, replace
from typing import Any, Generic, TypeVar

from shortlaw.data.observations import complete_rows
from shortlaw.errors import StoreError
from shortlaw.runtime.source_digest import engine_digest
from shortlaw.search.problem import Problem
from shortlaw.search.rounds import Budget, Searching, Stop
from shortlaw.search.state import Leader, State
from shortlaw.search.tasks import Try
from shortlaw.store.files import PathLike, check_output, holds_something, is_stream, named, write_whole
from shortlaw.store.fingerprints import fingerprint
from shortlaw.store.runs import Json, RunFile, data_json, options_json, read_run, run_text, standing_json

_SHORTEST_WAIT, _LONGEST_WAIT, _WAITING_SHARE = 2.0, 60.0, 0.05
"""The seconds between two writes are this share of the time so far, within these limits."""
_WAIT_A_WRITE = 150
"""And at least so many times as long as a write takes."""
_UNSTATED: Json = {"exhaustive": False, "tries": [], "families": False}
"""The options that a run file may lack."""
_FLAGS = {"tries": "try", "max_bits": "max-bits"}
_log = logging.getLogger(__name__)

P = TypeVar("P")
S = TypeVar("S", bound=Searching)


class Checkpoint(ABC, Generic[P, S]):
    """For a problem and the state of its search."""

    def __init__(self, path: PathLike, problem: P, budget: Budget | None, resume: bool, force: bool) -> None:
        """Refuses to go on wherever that could lose a file. Resuming needs no budget: the run has its own."""
        check_output(path)
        if is_stream(path):
            raise StoreError(f"A run is written again and again, so {named(path)} must be an ordinary file.")
        if resume and not holds_something(path):
            raise StoreError(f"There is no run to resume in {named(path)}. To start one, leave out --resume.")
        self._path, self._problem, self._resume = path, problem, resume
        self._options, self._data = self._described()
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
        if (data := old.content["data"])["fingerprint"] not in self._fingerprints():
            width, own_width = data.get("resolution"), self._data.get("resolution")  # A table has none.
            cells = f", at --resolution {width}" if width and own_width and width != own_width else ""
            raise StoreError(
                f"{named(self._path)} holds a run on other data ({data['n']:,} observations{cells})."
                + (remedy or " To resume it, give the same file and the same data options.")
            )
        for name, own in self._options.items():
            if (stored := old.content["options"].get(name, _UNSTATED.get(name))) != own:
                raise StoreError(
                    f"{named(self._path)} holds a run with another --{_FLAGS.get(name, name)}: "
                    f"{json.dumps(stored)[:200]}.{remedy or ' To resume it, give the same search options.'}"
                )
        return old

    def _old_budget(self) -> Budget:
        assert self._old is not None
        options = self._old.content["options"]
        return Budget(**{name: options[name] for name in asdict(Budget()) if options.get(name) is not None})

    def start(self) -> S:
        """The state to search from. A new run is written at once, so that a fault shows before the work."""
        if self._old is None or not self._resume:
            state = self._new_state(None)
        elif self._can_continue(self._old):
            state = self._continued(self._old)
        else:
            state = self._afresh(self._old)
        self._take_snapshot(state)
        if self._old is None:
            self.save()
        self._due = time.monotonic() + _SHORTEST_WAIT
        return state

    def _can_continue(self, old: RunFile) -> bool:
        is_same_engine: bool = old.content["place"]["engine"] == engine_digest()
        return is_same_engine and old.content["data"]["fingerprint"] == self._data["fingerprint"]

    def _continued(self, old: RunFile) -> S:
        try:
            state = self._restored(old.content["place"]["nodes"])
        except ValueError as error:
            raise StoreError(f"The search's place in {named(self._path)} is damaged: {error}.") from None
        self._effort_reached = old.effort_reached
        return state

    def _afresh(self, old: RunFile) -> S:
        """The stored programs are scored again, since nothing that another engine found is taken on trust."""
        _log.warning(
            "%s comes from another version of shortlaw. Its best programs are kept, "
            "but the search starts again from them, and counts its effort from 0.",
            named(self._path),
        )
        self._earlier = [*self._earlier, {name: old.content[name] for name in ("searched", "history")}]
        return self._new_state(old)

    def note(self, state: S) -> None:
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

    def _take_snapshot(self, state: S) -> None:
        """Ctrl-C can leave the state in the middle of a round. This copy never leaves the process."""
        pickler = pickle.Pickler(copy := io.BytesIO())
        pickler.dispatch_table = copyreg.dispatch_table | {type(self._problem): lambda _: (tuple, ())}
        pickler.dump(state)
        self._snapshot = copy.getvalue()

    def save(self, stop: Stop | None = None, finished: Json | None = None) -> None:
        """Writes the run as it stood after the last whole round, with the parts that are `finished`."""
        from shortlaw.store import places  # Only a search with a run file needs msgspec.

        state = pickle.loads(self._snapshot)
        state.problem = self._problem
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
            "result": None,
            "predictive_law": None,
            "earlier": self._earlier,
            "place": {"engine": engine_digest(), "nodes": places.flattened(state)},
        }
        parts |= finished or self._standing_json(state)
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

    @abstractmethod
    def _described(self) -> tuple[Json, Json]:
        """The options that change what a search finds, and the data."""

    def _fingerprints(self) -> list[str]:
        """Those that a run on this data may have."""
        return [self._data["fingerprint"]]

    @abstractmethod
    def _new_state(self, old: RunFile | None) -> S:
        """From nothing, or from the best programs of a run that cannot be continued."""

    @abstractmethod
    def _restored(self, nodes: list[Any]) -> S: ...

    @abstractmethod
    def _standing_json(self, state: S) -> Json: ...


class ColumnCheckpoint(Checkpoint[Problem, State]):
    def _described(self) -> tuple[Json, Json]:
        return options_json(self._problem), data_json(self._problem.data)

    def _fingerprints(self) -> list[str]:
        """Release 0.1.0 left out the rows that lack an input."""
        return [*super()._fingerprints(), fingerprint(complete_rows(self._problem.data))]

    def _new_state(self, old: RunFile | None) -> State:
        state, problem = State.start(self._problem), self._problem
        for term in dict.fromkeys(stored.term for stored in ((*old.ranked, *old.records) if old else ())):
            state.frontier.add(Try(term).run(problem, state.frontier).entries, problem)
        if (leader := state.frontier.ranked[0]).codeword != state.history[0].entry.codeword:
            state.history.append(Leader(leader, 0.0))
        return state

    def _restored(self, nodes: list[Any]) -> State:
        from shortlaw.store import places

        return places.restored(nodes, State, self._problem)

    def _standing_json(self, state: State) -> Json:
        return standing_json(state.standing(), self._problem, None)
