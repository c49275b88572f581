"""For frozen dataclasses that the planner sends again and again."""

import pickle
from typing import Any

_KEPT = "_pickled"


class PickledOnce:
    """It keeps its bytes, even across the journey from a worker. Terms are slow to pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        if _KEPT not in (own := vars(self)):
            own[_KEPT] = pickle.dumps(own)
        return _restored, (type(self), own[_KEPT])


def _restored(kind: type[PickledOnce], pickled: bytes) -> PickledOnce:
    found = kind.__new__(kind)
    vars(found).update(pickle.loads(pickled), **{_KEPT: pickled})
    return found
