"""From a fit to a paper: the table of effects, each row's fit, validation and the figures."""

import pickle
import sqlite3

import numpy as np
import pandas as pd
import pytest
import riata
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn import metrics

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


@pytest.fixture(autouse=True)
def no_window():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.fixture
def cases(frame):
    noise = np.random.default_rng(3).logistic(size=len(frame))
    return frame.assign(y=np.where(frame.y + noise > 0.3, "ill", "well")).set_axis(frame.index * 2)


def test_the_table_has_each_common_effect_once_and_each_deviating_total(frame):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    effects = model.tidy().set_index(["group", "feature"])
    common = pd.Series(model.common, model.features)
    assert_allclose(effects.loc[""].estimate, common[common != 0])
    totals = model.coef().query("deviation != 0 and feature != '(intercept)'")
    assert_allclose(effects.drop("", level="group").estimate, totals.total)
    west = effects.loc["west", "dose"]
    assert west.per_sd == pytest.approx(west.estimate * frame.dose.std(), rel=0.01)
    assert west.rows == (frame.site == "west").sum()
    assert not {"outcome", "class", "ratio", "lower", "events"} & set(effects)
    with pytest.raises(riata.InputError, match="intervals=True"):
        model.confint()


def test_intervals_reach_the_table_the_summary_and_the_forest(cases):
    model = riata.fit(cases, "y", "site", family="binomial", event_label="ill", folds=3, intervals=True)
    age = model.tidy().set_index(["group", "feature"]).loc["", "age"]
    assert age.ratio_lower == pytest.approx(np.exp(model.confint().lower["", "age"]))
    assert 1 < age.ratio_lower < age.ratio < age.ratio_upper
    listed = model.coef().query("feature == 'age' and deviation == 0").iloc[0]
    assert (listed.lower, listed.upper, listed.events) == (age.lower, age.upper, age.events)
    shown = model.summary("age").table.iloc[0]
    assert shown["odds ratio (95% CI)"] == f"{age.ratio:.2f} ({age.ratio_lower:.2f} to {age.ratio_upper:.2f})"
    assert "effects differ? p = " in str(model.summary())
    assert 0 < model.glance().p_value[0] < 0.05
    ax = model.plot_forest("age")
    assert ax.get_xscale() == "log"
    assert_allclose(ax.collections[0].get_segments()[0][:, 0], [age.ratio_per_sd_lower, age.ratio_per_sd_upper])


def test_an_effect_on_one_carrier_never_leads(frame):
    frame["rare"] = np.arange(len(frame)) == 7
    frame.loc[7, "y"] += 60
    model = riata.fit(frame, "y", lambdas=0.05)
    assert model.tidy().sort_values("per_sd").feature.iloc[-1] == "rare"
    assert model.summary().table.feature.iloc[-1] == "rare *"
    assert "rare" not in str(model.summary(top=1).table)
    for ax in (model.plot_effects(), model.plot_forest()):
        assert "rare" not in ax.get_yticklabels()[0].get_text()


def test_the_heat_map_shows_deviations_or_many_outcomes(frame):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    ax = model.plot_heatmap()
    assert [ax.get_yticklabels()[0].get_text().strip(), ax.get_xticklabels()[0].get_text().strip()] == ["west", "dose"]
    deviation = model.deviations[model.groups.index("west"), model.features.index("dose")]
    assert ax.images[0].get_array()[0, 0] == pytest.approx(deviation * frame.dose.std(), rel=0.01)
    models = riata.fit_each(frame.assign(y2=-2 * frame.y + frame.visits), "y*", lambdas=0.1)
    assert [label.get_text().strip() for label in models.plot_heatmap().get_yticklabels()] == ["y2", "y"]
    assert list(models.tidy().outcome.unique()) == list(models.glance().outcome) == ["y", "y2"]
    empty = riata.fit(frame, "y", "site", lambdas=100)
    assert not empty.plot_heatmap().images
    assert not empty.plot_forest().collections
    assert "No effect" in str(empty.summary())


def test_held_out_predictions_are_those_of_each_folds_model(frame):
    frame = frame.dropna().set_axis(frame.dropna().index + 5)
    frame.loc[9, "y"] = np.nan
    settings = {"groups": "site", "tau": 1, "rho": 1, "tol": 1e-10, "standardize": False}
    model = riata.fit(frame, "y", folds=3, **settings)
    rows = frame.join(model.augment()).drop(9)
    assert np.isnan(model.augment().held_out[9])
    assert_allclose(rows.fitted, model.predict(rows))
    assert_allclose(model.residuals(), frame.y - model.fitted())
    assert_array_equal(model.fitted(held_out=True), model.augment().held_out)
    without = riata.fit(rows.loc[rows.fold != 0, frame.columns], "y", lambdas=model.lambda_, **settings)
    assert_allclose(rows.held_out[rows.fold == 0], without.predict(rows[rows.fold == 0]), atol=0.05)
    assert model.validate()["r2"] == pytest.approx(metrics.r2_score(rows.y, rows.held_out))


def test_a_pickle_holds_no_row_but_takes_them_again(frame):
    model = riata.fit(frame, "y", "site", folds=3)
    kept = pickle.dumps(model)
    assert model.residuals()[:1].tobytes() not in kept
    again = pickle.loads(kept)
    with pytest.raises(riata.InputError, match="just fitted"):
        again.fitted()
    assert_allclose(again.residuals(frame), model.residuals())
    assert_frame_equal(again.tidy(), model.tidy())
    assert_frame_equal(again.validate().scores, model.validate().scores)


def test_validation_is_scikit_learns(cases):
    train, test = cases.iloc[:90], cases.iloc[90:]
    model = riata.fit(train, "y", "site", family="binomial", lambdas=0.03)
    chance, well = model.predict(test), test.y == "well"
    for validation in (model.validate(test), model.validate(test.drop(columns=["y", "site"]), test.y, test.site)):
        assert validation["auc"] == pytest.approx(metrics.roc_auc_score(well, chance))
        assert validation["brier"] == pytest.approx(metrics.brier_score_loss(well, chance))
    west = validation.scores.query("group == 'west' and measure == 'auc'").value.item()
    assert west == pytest.approx(metrics.roc_auc_score(well[test.site == "west"], chance[test.site == "west"]))
    assert len(validation.plot().lines[0].get_xdata()) == len(validation.calibration) > 1
    with pytest.raises(riata.InputError, match="pass the rows"):
        model.validate()


def test_the_query_predicts_as_the_model_does(frame):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    database = sqlite3.connect(":memory:")
    frame.to_sql("new rows", database, index=False)
    assert_allclose(pd.read_sql(model.sql("new rows"), database).prediction, model.predict(frame), atol=1e-9)
    database.close()
