"""Estimators for scikit-learn. They need the extra `sklearn`."""

from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, DensityMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from shortlaw.api.discovery import discover
from shortlaw.api.prediction import Predictions, new_columns, predictions
from shortlaw.data.sources.frames import frame_columns, is_frame, raw_column
from shortlaw.data.values import observe

Array = NDArray[Any]


class _LawEstimator(BaseEstimator):  # type: ignore[misc]
    def __init__(self, effort: float | None = None, *, penalty: float = 1, workers: int | None = 1) -> None:
        self.effort, self.penalty, self.workers = effort, penalty, workers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _columns(self, X: Any, reset: bool) -> dict[str, Any]:
        """A frame keeps the types of its columns, so that labels need no encoder."""
        if is_frame(X) and not issparse(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            columns = [column for _, column in frame_columns(X)]
        else:
            columns = list(validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan").T)
        names = getattr(self, "feature_names_in_", [f"x{place + 1}" for place in range(len(columns))])
        return dict(zip(names, columns, strict=True))


class _LawPredictor(_LawEstimator):
    def _target(self, X: Any, y: Any) -> Array:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y)
        return np.asarray(y)

    def _search(self, values: Any, columns: dict[str, Any], **options: Any) -> None:
        name = "y" + "_" * max(map(len, columns)) if "y" in map(str.lower, columns) else "y"
        data = observe({name: values} | columns, column=name, all_columns=True, **options)
        self.result_ = discover(data, effort=self.effort, penalty=self.penalty, workers=self.workers)
        self.program_ = self.result_.program

    def predict_laws(self, X: Any) -> Predictions:
        """The whole law of each row."""
        check_is_fitted(self)
        columns = self._columns(X, reset=False)
        law, size = self.result_.predictive_law, len(next(iter(columns.values())))
        given = {
            k: raw_column(columns[one.name], one.name)
            for k, one in enumerate(law.inputs)
            if one.name in columns
        }
        return predictions(law, new_columns(law, None, given, size), size, self.result_.data)


class LawRegressor(RegressorMixin, _LawPredictor):  # type: ignore[misc]
    """Searches for the shortest law of y given X, and predicts with the sum over laws.

    The parameters are those of `shortlaw.discover`. `result_` is its result, and `program_` the winner.
    """

    def __init__(
        self,
        effort: float | None = None,
        *,
        penalty: float = 1,
        workers: int | None = 1,
        resolution: Any = None,
    ) -> None:
        super().__init__(effort, penalty=penalty, workers=workers)
        self.resolution = resolution

    def fit(self, X: Any, y: Any) -> Self:
        columns, values = self._columns(X, reset=True), self._target(X, y)
        numbers = values if values.dtype.kind in "iuf" else values.astype(float)
        self._search(numbers, columns, resolution=self.resolution)
        return self

    def predict(self, X: Any) -> Array:
        """The mean; or the median, where the law has no mean."""
        laws = self.predict_laws(X)
        means = laws.mean()
        return means if np.isfinite(means).all() else np.where(np.isfinite(means), means, laws.median())

    def predict_interval(self, X: Any, level: float = 0.95) -> Array:
        """By row, the lower and the upper end."""
        return np.column_stack(self.predict_laws(X).interval(level))


class LawClassifier(ClassifierMixin, _LawPredictor):  # type: ignore[misc]
    """As `LawRegressor`, for classes."""

    def fit(self, X: Any, y: Any) -> Self:
        columns, values = self._columns(X, reset=True), self._target(X, y)
        check_classification_targets(values)
        self.classes_, places = np.unique(values, return_inverse=True)
        self._search(pa.DictionaryArray.from_arrays(places, list(map(str, self.classes_))), columns)
        return self

    def predict_proba(self, X: Any) -> Array:
        laws = self.predict_laws(X)
        return laws.probabilities()[:, [(laws.labels or ()).index(str(one)) for one in self.classes_]]

    def predict(self, X: Any) -> Array:
        shares = self.predict_proba(X)
        return np.asarray(self.classes_[shares.argmax(axis=1)])


class LawDensity(DensityMixin, _LawEstimator):  # type: ignore[misc]
    """Searches for one joint law of all the columns of X. `result_` is its `JointResult`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = self._columns(X, reset=True)
        named = {"all_columns": True} if is_frame(X) else {"columns": list(columns)}
        self.result_ = discover(
            columns, effort=self.effort, penalty=self.penalty, workers=self.workers, **named
        )
        self.program_ = self.result_.program
        return self

    def score_samples(self, X: Any) -> Array:
        """For each row, the natural log of its chance, over the widths of its cells that hold decimals.

        That is a density in those columns, as other estimators give, and a probability in the others.
        """
        check_is_fitted(self)
        return np.asarray(self.result_.log_densities(self._columns(X, reset=False)))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """By row and column, with NaN in the gaps. It holds objects if a column has labels or dates."""
        check_is_fitted(self)
        drawn = self.result_.sample(n_samples, check_random_state(random_state).randint(2**31))
        has_text = any(isinstance(value, str) for column in drawn.values() for value in column)
        rows = [[np.nan if value is None else value for value in column] for column in drawn.values()]
        return np.array(rows, object if has_text else float).T
