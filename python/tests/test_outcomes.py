"""Many outcomes as one object."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


@pytest.fixture
def screen(frame):
    noise = np.random.default_rng(2).normal(size=len(frame))
    return frame.assign(y2=frame.visits - frame.dose + noise).set_axis(range(100, 100 + len(frame)))


def part(stacked, outcome):
    return stacked[stacked.outcome == outcome].drop(columns="outcome").reset_index(drop=True)


def test_tables_and_predictions_are_each_models(screen):
    models = riata.fit_each(screen, "y*", "site", lambdas=0.1)
    alone = riata.fit(screen.drop(columns="y"), "y2", "site", lambdas=0.1)
    assert_frame_equal(part(models.coef(), "y2"), alone.coef(), atol=1e-6)
    predicted = models.predict(screen)
    assert list(predicted) == ["y", "y2"]
    assert predicted.index.equals(screen.index)
    assert_allclose(predicted.y2, alone.predict(screen), atol=1e-6)


def test_augment_stacks_each_models_rows_under_their_index(screen):
    models = riata.fit_each(screen, ["y", "y2"], "site", folds=3)
    for rows in (None, screen.tail(7)):
        added = models.augment(rows)
        assert_frame_equal(added[added.outcome == "y2"].drop(columns="outcome"), models["y2"].augment(rows))
    assert len(screen.join(models.augment())) == 2 * len(screen)


def test_analyses_are_each_outcomes_own(screen, tmp_path):
    models = riata.fit_each(screen, ["y", "y2"], "site", folds=3)
    alone = screen.drop(columns="y"), "y2", "site"
    comparisons, stabilities = models.compare(outer_folds=2), models.stability(resamples=10)
    assert_frame_equal(part(comparisons.overall, "y2"), riata.compare(*alone, folds=3, outer_folds=2).overall)
    assert_frame_equal(part(stabilities.terms, "y2"), riata.stability(*alone, resamples=10).terms)
    models.attach(comparisons, stabilities).report(tmp_path / "all.html")
    assert "Did sharing help" in (tmp_path / "all.html").read_text("utf-8")


def test_a_pickle_holds_the_models_and_no_rows(screen):
    models = riata.fit_each(screen, "y*", "site", lambdas=0.1)
    kept = pickle.dumps(models)
    assert screen.y2.to_numpy()[:1].tobytes() not in kept
    assert_frame_equal(pickle.loads(kept).predict(screen), models.predict(screen))
    with pytest.raises(riata.InputError, match="do not hold their data"):
        pickle.loads(kept).compare()


def test_one_outcomes_functions_refuse_several(screen):
    for function in (riata.fit, riata.compare, riata.stability):
        with pytest.raises(riata.InputError, match="y names 2 columns"):
            function(screen, "y*", "site")


@pytest.mark.parametrize("exclude", ["x0", 0, [0, 3], pd.Index(["x0"]), np.arange(8) == 0])
def test_an_excluded_column_gets_no_effect(arrays, exclude):
    model = riata.fit(*arrays, lambdas=0.01, exclude=exclude, penalty_factors=np.full(8, 0.5))
    assert model.common[0] == 0
    assert not model.deviations[:, 0].any()
    assert model.deviations[:, 1].any()
