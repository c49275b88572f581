"""The estimators. scikit-learn's checks take minutes: `scripts/benchmarks/predictions.py estimators`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shortlaw.sklearn import LawClassifier, LawRegressor

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 2))


def test_a_regressor_in_a_pipeline_is_about_as_good_as_the_truth():
    y = X @ [3, -1] + RNG.normal(0, 0.5, 90)
    pipeline = make_pipeline(StandardScaler(), LawRegressor(effort=0.02))
    errors = -cross_val_score(pipeline, X, y, cv=2, scoring="neg_root_mean_squared_error")
    assert errors.mean() < 0.62


def test_a_classifier_takes_labels_and_gaps_in_a_frame():
    frame = pd.DataFrame({"y": X[:, 0], "kind": RNG.choice(["p", "q", None], 90)}, index=np.arange(90)[::-1])
    classes = np.where(X[:, 0] + (frame.kind == "p") > 0.3, 10, 9)
    model = clone(LawClassifier(effort=0.02)).fit(frame, classes)
    assert model.classes_.tolist() == [9, 10] and model.score(frame, classes) > 0.9
    assert model.predict_proba(frame.assign(y=9, kind="new"))[:, 1].min() > 0.9
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["kind", "y"]])
    with pytest.raises(NotFittedError):
        LawClassifier().predict(frame)
