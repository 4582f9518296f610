"""Nested and crossed groups."""

import pickle

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose
from sklearn.model_selection import GroupKFold

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


@pytest.fixture
def pupils():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(360, 3)), columns=["a", "b", "c"])
    school = np.arange(360) % 12
    data = data.assign(district=[f"d{k}" for k in school // 4], school=school, sex=rng.choice(["F", "M"], 360))
    signal = data.a + 2 * data.b * (data.district == "d1") + 3 * data.c * (school == 2) + data.a * (data.sex == "F")
    return data.assign(y=signal + rng.normal(size=360) / 2)


def test_every_spelling_gives_one_model(pupils):
    X = pupils[["a", "b", "c"]]
    nested = riata.fit(pupils.drop(columns="sex"), "y", "district/school", lambdas=0.05)
    assert list(nested.groupings.within) == ["", "district"]
    labels = pupils[["district", "school"]]
    for groups in (labels, [pupils.district, pupils.school], labels.to_numpy()):
        model = riata.fit(X.to_numpy(), pupils.y, groups, nested=True, lambdas=0.05)
        assert_allclose(model.predict(X.to_numpy(), groups), nested.predict(pupils))
    assert_allclose(nested.predict(X, labels[["school", "district"]]), nested.predict(pupils))
    with pytest.raises(riata.InputError, match="a column for each"):
        nested.predict(X, pupils.school.to_numpy())
    with pytest.raises(riata.InputError, match=r"not nested.*\(groups=\)"):
        riata.fit(pupils, "y", "district/sex")


def test_a_row_takes_the_effects_of_all_its_groups(pupils):
    path = riata.path(pupils, "y", ["district/school", "sex"], lambdas=[0.2, 0.05], tau={"school": 0.5})
    model = pickle.loads(pickle.dumps(path.model(1)))
    assert model.groupings.set_index("column").tau.to_dict() == {"district": 1, "school": 0.5, "sex": 1}
    row = pupils.iloc[[2]]
    own = [model.groups.index(name) for name in ("district=d0", "district=d0/school=2", f"sex={row.sex.item()}")]
    effects = model.common + model.deviations[own].sum(axis=0)
    by_hand = model.intercept + model.group_intercepts[own].sum() + row[model.features] @ effects
    assert_allclose(model.predict(row), by_hand)
    assert_allclose(path.predict(row)[:, 1], by_hand)
    assert model.coef().query("group == 'district=d0/school=2' and feature == 'c'").deviation.item() > 2


def test_an_unseen_school_takes_its_districts_effects(pupils):
    model = riata.fit(pupils.drop(columns="sex"), "y", "district/school", folds=3)
    rows = pd.DataFrame({"a": 0.0, "b": [0.0, 1.0], "c": 0.0})
    with pytest.warns(riata.RiataWarning, match="their other groups"):
        slope = np.diff(model.predict(rows, {"district": "d1", "school": 99}))
    assert slope == pytest.approx(2, abs=0.3)
    assert "taus" in model.cv


def test_an_estimator_takes_several_groupings(pupils):
    X, groups = pupils.drop(columns="y"), ["district/school", "sex"]
    expected = riata.fit(pupils, "y", groups, lambdas=0.05, tol=1e-10).predict(pupils)
    assert_allclose(riata.Regressor(0.05, groups=groups).fit(X, pupils.y).predict(X), expected, atol=1e-6)
    by_district = riata.RegressorCV(groups=groups, cv=GroupKFold(3), alphas=[0.2, 0.05], taus=1).fit(X, pupils.y)
    theirs = riata.fit(pupils, "y", groups, fold=pupils.district, lambdas=[0.2, 0.05], tau=1)
    assert_allclose(by_district.model_.cv["mean"], theirs.cv["mean"])
