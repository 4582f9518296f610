"""Classes, counts out of trials, and survival as it is recorded."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


@pytest.fixture
def classes(arrays):
    X, _, groups = arrays
    scores = 1.5 * X[:, :3] + [0.7, 0, -0.7] + np.random.default_rng(4).gumbel(size=(len(X), 3))
    return X, np.array(["a", "B", "b"])[scores.argmax(axis=1)], groups


@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 3}])
@pytest.mark.parametrize("count", [2, 3])
def test_an_unpenalised_classifier_is_scikit_learns(classes, class_weight, count):
    X, y, _ = classes
    X, y = (X[:, :4], y) if count == 3 else (X[y != "b", :4], y[y != "b"])
    ours = riata.Classifier(1e-8, class_weight=class_weight).fit(X, y)
    theirs = LogisticRegression(C=1e12, class_weight=class_weight, tol=1e-10, max_iter=1000).fit(X, y)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_each_class_has_its_own_coefficients(classes):
    X, y, groups = classes
    path = riata.path(X, y, groups, family="multinomial", lambdas=[0.1, 0.02], tau=0.5)
    model = pickle.loads(pickle.dumps(path.model(1)))
    own = [model.groups.index(str(group)) for group in groups]
    effects = model.common[:, None] + model.deviations[:, own]
    links = (effects * X).sum(axis=2) + model.intercept[:, None] + model.group_intercepts[:, own]
    assert model.deviations.any()
    assert_allclose(model.predict(X, groups, link=True), links.T)
    assert_allclose(path.predict(X, groups)[:, :, 1], model.predict(X, groups))
    assert_array_equal(model.predict_class(X, groups), np.array(model.labels)[links.argmax(axis=0)])
    listed = path.to_frame().query("`lambda` == 0.02 and group == '' and `class` == 'b'")
    assert_allclose(listed.value, model.common[2][model.common[2] != 0])
    assert set(model.tidy()["class"]) == set(model.labels)


@pytest.mark.parametrize("names", [["EU", "NA", "NA"], ["EU", "NA", "?"]])
def test_a_class_may_be_spelt_as_a_missing_value_is(classes, names):
    X, y, _ = classes
    codes = np.unique(y, return_inverse=True)[1]
    plain = np.array([name.lower() + "!" for name in names])[codes]
    predicted = riata.Classifier().fit(X, np.array(names)[codes]).predict(X)
    assert [name.lower() + "!" for name in predicted] == list(riata.Classifier().fit(X, plain).predict(X))


def test_a_weight_repeats_a_row_of_any_class(classes):
    X, y, _ = classes
    counts = np.arange(len(y)) % 3
    repeated = riata.Classifier().fit(np.repeat(X, counts, axis=0), np.repeat(y, counts))
    assert_allclose(riata.Classifier().fit(X, y, counts).predict_proba(X), repeated.predict_proba(X), atol=1e-5)


def test_classes_are_selected_together(classes):
    X, y, _ = classes
    chosen = riata.Classifier(0.1, together=True).fit(X, y).coef_ != 0
    assert chosen.any()
    assert_array_equal(chosen.all(axis=0), chosen.any(axis=0))


def test_a_blend_has_a_curve_for_each_class(classes):
    X, y, _ = classes
    model = riata.fit(X[:, :3], y, family="multinomial", blend=True, folds=3)
    heights = model.curve(model.curves[0], [-1, 1]).pivot(index="value", columns="class", values="total")
    rows = np.zeros((2, 3))
    rows[:, int(model.curves[0][1:])] = [-1, 1]
    assert_allclose(np.diff(heights[model.labels], axis=0), np.diff(model.predict(rows, link=True), axis=0))


def test_classes_have_intervals(classes):
    X, y, groups = classes
    model = riata.fit(X, y, groups, family="multinomial", lambdas=0.05, tau=2, intervals=True)
    effects = model.tidy().dropna(subset="lower")
    assert len(effects) > 0
    assert (effects.lower < effects.upper).all()
    assert all(own not in others.split("; ") for own, others in zip(effects["class"], effects.against, strict=True))
    assert model.confint().index.is_unique


def test_held_out_classes(classes):
    X, y, groups = classes
    model = riata.fit(X, y, groups, family="multinomial", folds=3, score="class")
    assert_allclose(model.fitted(), model.predict(X, groups))
    right = np.array(model.labels)[model.fitted(held_out=True).argmax(axis=1)] == y
    assert model.validate()["accuracy"] == pytest.approx(right.mean())


def test_counts_are_their_rows_written_out(arrays):
    X, y, _ = arrays
    trials = 1 + np.arange(len(y)) % 4
    events = np.random.default_rng(5).binomial(trials, 1 / (1 + np.exp(-y)))
    model = riata.fit(X, events, family="binomial", trials=trials, lambdas=0.02, tol=1e-10)
    labels = np.concatenate([np.arange(n) < k for n, k in zip(trials, events, strict=True)])
    written_out = riata.fit(np.repeat(X, trials, axis=0), labels, family="binomial", lambdas=0.02, tol=1e-10)
    assert_allclose(model.common, written_out.common, atol=1e-6)
    scores = model.validate(X, events, trials=trials), written_out.validate(np.repeat(X, trials, axis=0), labels)
    assert scores[0]["auc"] == pytest.approx(scores[1]["auc"])


def test_a_subjects_rows_share_one_curve_in_its_stratum():
    rng = np.random.default_rng(6)
    whole = pd.DataFrame({"x": rng.normal(size=80), "centre": ["a", "b"] * 40, "subject": range(80), "start": 0.0})
    whole = whole.assign(stop=rng.exponential(np.exp(-whole.x) * np.where(whole.centre == "a", 1, 4)), dead=1)
    halves = pd.concat([whole.assign(stop=whole.stop / 2, dead=0), whole.assign(start=whole.stop / 2)])
    settings = {"event": "dead", "entry": "start", "strata": "centre", "id": "subject", "lambdas": 0.01}
    model = riata.fit(halves, "stop", family="cox", **settings)
    subject = halves[halves.subject == 1]
    curves = model.survival(subject, [0.01, subject.stop.max()])
    assert_allclose(curves[0], curves[1])
    assert_allclose(curves[:1], model.survival(subject[["x"]].head(1), [0.01, subject.stop.max()], strata="b"))
    assert curves[0, 1] > model.survival(subject[["x"]].head(1), subject.stop.max(), strata="a").item()


def test_limits_hold_in_every_group(arrays):
    X, y, groups = arrays
    for limits in ({"x0": 0.5}, [0.5, *[np.inf] * 7], 0.5):
        model = riata.fit(X, y, groups, lambdas=0.01, upper_limits=limits, lower_limits={"x1": 0})
        totals = model.common + model.deviations
        assert_allclose(totals[:, 0], 0.5)
        assert totals[:, 1].min() >= -1e-12 > totals.min()


def test_an_exposure_does_not_pass_for_its_logarithm():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=80), "years": rng.uniform(0.5, 3, 80)})
    rows["log_years"] = np.log(rows.years)
    counts = rng.poisson(rows.years * np.exp(rows.x))
    worked_out, named = (
        riata.fit(rows[["x"]], counts, family="poisson", offset=offset, lambdas=0.01)
        for offset in (np.log(rows.years), rows.log_years)
    )
    with pytest.raises(riata.InputError, match="pass offset"):
        worked_out.predict(rows)
    assert_allclose(worked_out.predict(rows, offset=np.log(rows.years)), named.predict(rows))
