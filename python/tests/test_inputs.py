import io

import numpy as np
import pandas as pd
import pytest
import riata
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


def coefs(X, y, groups, **settings):
    return riata.path(X, y, groups, lambdas=[0.1, 0.03], tol=1e-12, **settings).coefs.toarray()


def with_repeats(X):
    coo = scipy.sparse.coo_array(X / 2)
    order = np.argsort(np.tile(coo.col, 2), kind="stable")
    starts = 2 * scipy.sparse.csc_array(X).indptr
    return scipy.sparse.csc_array((np.tile(coo.data, 2)[order], np.tile(coo.row, 2)[order], starts), shape=X.shape)


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(np.int8),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(object),
        lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
        lambda X: X.tolist(),
        pd.DataFrame,
        lambda X: pd.DataFrame(X).astype({0: "Int64", 3: "int16", 4: object}),
        lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
        scipy.sparse.csr_matrix,
        lambda X: scipy.sparse.coo_array(X.astype(int)),
        with_repeats,
    ],
)
def test_every_form_of_a_matrix_gives_one_path(arrays, form):
    X, y, groups = arrays
    assert_allclose(coefs(form(X.round()), y, groups), coefs(X.round(), y, groups), atol=1e-6)


@pytest.mark.parametrize("shape", [(30_001, 75), (515, 4_500)])
def test_large_matrices_arrive_whole(shape):
    X = np.random.default_rng(2).normal(size=shape)
    model = riata.fit(X[:50], X[:50, 0] + 1, lambdas=1, alpha=0.01)
    for form in (X, np.asfortranarray(X), pd.DataFrame(X)):
        assert_allclose(model.predict(form), X @ model.common + model.intercept, atol=1e-12)


@pytest.mark.parametrize(
    "form",
    [list, pd.Series, pd.Categorical, lambda g: g.astype(str), lambda g: g * 1.0, lambda g: g[:, None]],
)
def test_every_form_of_the_groups_gives_one_path(arrays, form):
    X, y, groups = arrays
    assert_array_equal(coefs(X, y, form(groups)), coefs(X, y, groups))


def test_long_ids_stay_distinct(arrays):
    X, y, groups = arrays
    for ids in (groups + 2**60, pd.array(groups + 2**60, "Int64")):
        assert len(riata.path(X, y, ids, lambdas=0.1).groups) == 3


def test_missing_values_in_every_form(frame):
    expected = riata.fit(frame, "y", "site", lambdas=0.05).coef()
    marked = pd.read_csv(io.StringIO(frame.to_csv(index=False, na_rep="?")))
    for other in (frame.convert_dtypes(), frame.astype({"stage": "category"}), frame.fillna({"stage": ""}), marked):
        pd.testing.assert_frame_equal(riata.fit(other, "y", "site", lambdas=0.05).coef(), expected)


def test_a_role_taken_from_the_frame_is_no_feature(frame):
    features = riata.fit(frame, frame.y, frame.site, lambdas=0.05).features
    assert features == riata.fit(frame, "y", "site", lambdas=0.05).features
    assert features == riata.fit(frame, frame.y.to_numpy(), list(frame.site), lambdas=0.05).features
    # A feature that only shares the role's default name stays.
    assert "y" in riata.fit(frame, frame.dose.to_numpy() + 1, lambdas=0.05).features


def test_columns_named_by_numbers(arrays):
    X, y, groups = arrays
    numbered, expected = pd.DataFrame(np.c_[X, groups, y]), coefs(X, y, groups)
    assert_array_equal(coefs(numbered, 9, 8), expected)
    assert_array_equal(coefs(numbered, numbered[9], numbered[8]), expected)
    backwards = numbered[[2, 1, 0]]
    model = riata.fit(backwards, y, lambdas=0.05)
    assert_array_equal(model.predict(numbered[[0, 1, 2]]), model.predict(backwards))


def test_a_bare_matrix_may_keep_the_columns_that_training_left_out(arrays):
    X, y, _ = arrays
    model = riata.fit(np.c_[y, X], y, drop="x3", lambdas=0.05)
    assert_array_equal(model.predict(np.c_[y, X]), model.predict(np.delete(X, 2, axis=1)))
    with pytest.raises(riata.InputError, match="10 columns and no names"):
        model.predict(np.c_[y, X, y])


def test_one_label_serves_every_new_row(frame, arrays):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    assert_array_equal(model.predict(frame, "west"), model.predict(frame.assign(site="west")))
    model, X = riata.fit(*arrays, lambdas=0.05), arrays[0]
    assert_array_equal(model.predict(X, 10), model.predict(X, np.full(120, 10)))


def test_new_rows_are_matched_by_name_and_flagged(frame):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    expected = model.predict(frame)
    assert_array_equal(model.predict(frame.iloc[:, ::-1]), expected)
    assert_array_equal(model.predict(frame.assign(site="north"), groups=frame.site.to_numpy()), expected)
    assert_array_equal(model.predict(frame.rename(columns={"site": "place"}), groups="place"), expected)
    assert_array_equal(model.predict(frame.assign(seen=pd.Timestamp("2020-01-01"))), expected)
    assert model.predict(frame[:0]).shape == (0,)
    with pytest.warns(riata.RiataWarning, match="common part alone: 150 of 150") as caught:
        model.predict(frame.assign(site="east"))
    assert caught[0].filename == __file__
    with pytest.raises(riata.InputError, match='"dose"'):
        model.predict(frame.drop(columns="dose"))
    with pytest.raises(riata.InputError, match="pass groups"):
        model.predict(frame.drop(columns="site"))


def test_options_by_name_and_by_position_agree(arrays):
    X, y, groups = arrays
    by_name = coefs(X, y, groups, penalty_factors={"x0": np.inf}, group_weights={2: 1, 7: 1, 10: 0.1})
    by_position = coefs(X, y, groups, penalty_factors=[np.inf] + [1] * 7, group_weights={"10": 0.1, "2": 1, "7": 1})
    assert_array_equal(by_name, by_position)
    factors, weights = pd.Series({"x3": 1, "x0": np.inf}), pd.Series({10: 0.1, 2: 1, 7: 1})
    assert_array_equal(coefs(X, y, groups, penalty_factors=factors, group_weights=weights), by_name)
    assert not by_name[:, ::8].any()
    sets = {"pair": ["x0", "x5"], "one": "x1"}
    assert riata.fit(X, y, groups, lambdas=0.3, common="group-lasso", sets=sets).common[5] != 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.ones(5)}, "y has 5 values, but the data have 120 rows"),
        ({"y": None}, "y is missing"),
        ({"X": np.ones(120)}, "2 dimensions"),
        ({"X": np.full((120, 2), "a")}, "DataFrame"),
        ({"X": np.ones((120, 2), complex)}, "real numbers"),
        ({"X": np.full((120, 2), np.inf)}, '"x0"'),
        ({"X": np.ones((120, 0))}, "no column"),
        ({"X": np.ones((0, 2)), "y": [], "groups": None}, "row"),
        ({"X": pd.DataFrame({"stay": pd.to_timedelta(range(120), "D")})}, "stay.*duration"),
        ({"X": pd.DataFrame({"tags": [["a"]] * 120})}, "tags.*nested"),
        ({"weights": np.ones((120, 2))}, "one value for each row"),
        ({"weights": -np.ones(120)}, "weight"),
        ({"feature_names": ["a"]}, "1 feature names for 8"),
        ({"lambdas": []}, "empty"),
        ({"lambdas": -1}, "lambda"),
        ({"fold_count": 3}, 'no option "fold_count"'),
        ({"folds": 2.5}, "folds cannot be 2.5"),
        ({"family": "gamma"}, "gamma"),
        ({"alpha": 2}, r"from 0 to 1.*\(alpha=\)"),
        ({"seed": object()}, "seed"),
    ],
)
def test_bad_input_is_named(arrays, change, message):
    X, y, groups = arrays
    with pytest.raises(riata.InputError, match=message):
        riata.fit(**{"X": X, "y": y, "groups": groups, **change})
