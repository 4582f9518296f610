import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import riata
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning", "ignore::sklearn.exceptions.SkipTestWarning")


@pytest.mark.parametrize("tuning", ["", "CV"])
@pytest.mark.parametrize("name", ["Regressor", "PoissonRegressor", "CoxRegressor"])
def test_conforms_to_scikit_learn(name, tuning):
    check_estimator(getattr(riata, name + tuning)())


@pytest.mark.parametrize("classifier", [riata.Classifier, riata.ClassifierCV])
def test_classifiers_conform_to_scikit_learn(classifier):
    check_estimator(classifier())


def test_groups_as_array_name_or_position(arrays):
    X, y, groups = arrays
    expected = riata.Regressor().fit(X, y, groups=groups).predict(X, groups=groups)
    frame = pd.DataFrame(X).add_prefix("f").assign(site=groups)
    assert_allclose(riata.Regressor(groups="site").fit(frame, y).predict(frame), expected)
    assert_allclose(riata.Regressor().fit(frame, y, groups="site").predict(frame), expected)
    assert_allclose(riata.Regressor(groups=-1).fit(frame.to_numpy(), y).predict(frame.to_numpy()), expected)
    mixed = np.c_[X.astype(object), np.char.add("site ", groups.astype(str))]
    assert_allclose(riata.Regressor(groups=8).fit(mixed, y).predict(mixed), expected, atol=1e-5)
    for wrong, message in ((groups, "goes to fit"), (8, "X has 8 columns")):
        with pytest.raises(riata.InputError, match=message):
            riata.Regressor(groups=wrong).fit(X, y)


def test_cross_validation_takes_scikit_learns_spellings(arrays):
    X, y, groups = arrays
    seed = np.random.RandomState(0)
    model = riata.RegressorCV(alphas=7, cv=3, scoring="neg_mean_absolute_error", random_state=seed).fit(X, y).model_
    assert model.cv["lambda"].iloc[6] == pytest.approx(model.cv["lambda"].iloc[0] / 100)
    assert model.cv["mean"].iloc[0] == pytest.approx(np.abs(y - y.mean()).mean(), rel=0.05)


def test_search_over_a_pipeline_with_routed_groups(arrays):
    X, y, groups = arrays
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = riata.Regressor().set_fit_request(groups=True).set_score_request(groups=True, sample_weight=True)
        grid = {"regressor__tau": [np.inf, 1]}
        search = GridSearchCV(make_pipeline(StandardScaler(), estimator), grid, cv=3, error_score="raise")
        search.fit(X, y, groups=groups)
    assert search.best_params_ == {"regressor__tau": 1}
    assert search.best_score_ > 0.7


def test_search_in_other_processes(frame):
    search = GridSearchCV(riata.Regressor(groups="site"), {"alpha": [5, 0.05]}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(frame.drop(columns="y"), frame.y).best_params_ == {"alpha": 0.05}


def test_a_splitter_gives_the_folds(arrays):
    X, y, groups = arrays
    ours = riata.RegressorCV(cv=KFold(3)).fit(X, y, groups=groups)
    assert ours.alpha_ == riata.fit(X, y, groups, fold=np.arange(120) // 40).lambda_
    by_group = riata.RegressorCV(cv=GroupKFold(3), groups=8).fit(np.c_[X, groups], y)
    assert by_group.alpha_ == riata.fit(X, y, groups, fold=groups).lambda_
    with pytest.raises(ValueError, match="exactly once"):
        riata.RegressorCV(cv=ShuffleSplit()).fit(X, y)


@pytest.mark.parametrize("labels", [("no", "yes"), ("9", "10"), (True, False), (5, -1)])
def test_classes_keep_their_meaning(arrays, labels):
    X = arrays[0]
    y = np.where(X[:, 0] > 0, *labels)
    classifier = riata.Classifier().fit(X, y)
    assert classifier.score(X, y) > 0.95
    assert_array_equal(classifier.classes_[classifier.predict_proba(X).argmax(axis=1)], classifier.predict(X))


def test_cox_scores_pairs_within_groups(arrays):
    X, y, groups = arrays
    time, event = np.exp(-y).round(1) + 0.1, np.arange(120) % 3 > 0
    outcome = np.rec.fromarrays([event, time], names="event,time")
    cox = riata.CoxRegressor().fit(X, outcome, groups=groups)
    risk = cox.predict(X, groups=groups)
    outlasts = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    pairs = event[:, None] & outlasts & (groups == groups[:, None])
    by_hand = (risk[:, None] > risk)[pairs].mean()
    assert cox.score(X, np.c_[time, event], groups=groups) == pytest.approx(by_hand)
    assert by_hand > 0.75
    for form in (np.rec.fromarrays([time, event]), pd.DataFrame({"event": event, "time": time})):
        assert cox.score(X, form, groups=groups) == pytest.approx(by_hand)
    with pytest.raises(riata.InputError, match='"2" is not one of'):
        cox.score(X, np.c_[time, event + 1], groups=groups)
    curves = cox.predict_survival(X, [0, 1, 3], groups=groups)
    assert np.all(curves[:, 0] == 1)
    assert np.all(np.diff(curves) <= 0)


@pytest.mark.parametrize("form", [pl.DataFrame, pa.table])
@pytest.mark.parametrize("names", [("x1", "x0"), ("age", "dose")])
def test_other_frames_are_read_as_pandas_is(arrays, form, names):
    X, y, groups = arrays
    columns = {names[0]: X[:, 0], names[1]: X[:, 1], "site": [f"s{g}" for g in groups]}
    expected = riata.RegressorCV(groups="site", cv=GroupKFold(3)).fit(pd.DataFrame(columns), y)
    estimator = riata.RegressorCV(groups="site", cv=GroupKFold(3)).fit(form(columns), pl.Series(y))
    assert estimator.model_.features == list(names)
    assert_array_equal(estimator.predict(form(columns)), expected.predict(pd.DataFrame(columns)))
    survival = {"event": np.arange(120) % 3 > 0, "time": np.exp(-y)}
    cox = riata.CoxRegressor(groups="site").fit(form(columns), form(survival))
    assert cox.score(form(columns), form(survival)) == cox.score(form(columns), pd.DataFrame(survival)) > 0.7


def test_an_array_of_groups_goes_to_the_splitter_alone(frame):
    X, patient = frame.drop(columns="y"), np.arange(len(frame)) // 3
    estimator = riata.RegressorCV(groups="site", cv=GroupKFold(5)).fit(X, frame.y, groups=patient)
    by_hand = riata.RegressorCV(groups="site", cv=list(GroupKFold(5).split(X, groups=patient))).fit(X, frame.y)
    assert estimator.model_.groups == ["north", "süd", "west"]
    pd.testing.assert_frame_equal(estimator.model_.cv, by_hand.model_.cv)
    for without_splitter in (riata.Regressor(groups="site"), riata.RegressorCV(groups="site")):
        with pytest.raises(riata.InputError, match="GroupKFold"):
            without_splitter.fit(X, frame.y, groups=patient)


def test_a_declared_order_leaves_the_classes_sorted(arrays):
    X = arrays[0]
    y = pd.Series(pd.Categorical(np.where(X[:, 0] > 0, "case", "control"), ["control", "case"]))
    classifier = riata.Classifier().fit(X, y)
    assert list(classifier.classes_) == ["case", "control"]
    assert classifier.coef_[0] < 0
    assert classifier.score(X, y) > 0.95


@pytest.mark.parametrize(
    ("estimator", "argument"),
    [
        (riata.Regressor(alpha=-1), "alpha"),
        (riata.Regressor(l1_ratio=2), "l1_ratio"),
        (riata.RegressorCV(alphas=[-1, 1]), "alphas"),
        (riata.RegressorCV(cv=1), "cv"),
        (riata.Regressor(options={"drop": "absent"}), "options['drop']"),
    ],
)
def test_errors_name_the_estimators_own_argument(arrays, estimator, argument):
    with pytest.raises(riata.InputError) as caught:
        estimator.fit(*arrays[:2])
    assert str(caught.value).endswith(f" ({argument}=)")
