import io
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import riata
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso

pytestmark = pytest.mark.filterwarnings("ignore::riata.RiataWarning")


def test_path_solves_the_augmented_lasso(arrays):
    X, y, groups = arrays
    path = riata.path(X, y, groups, lambdas=[0.02, 0.2], tau=0.8, standardize=False, intercept=False, tol=1e-10)
    assert path.groups == ["2", "7", "10"]
    assert_array_equal(path.lambdas, [0.02, 0.2])
    prices = [1, *(0.8 * np.sqrt(np.mean(groups == g)) for g in (2, 7, 10))]
    blocks = [X, *(X * (groups == g)[:, None] for g in (2, 7, 10))]
    augmented = np.hstack([block / price for block, price in zip(blocks, prices, strict=True)])
    for strength, row in zip(path.lambdas, path.coefs.toarray(), strict=True):
        reference = Lasso(strength, fit_intercept=False, tol=1e-12, max_iter=100_000).fit(augmented, y)
        assert_allclose(row * np.repeat(prices, 8), reference.coef_, atol=1e-5)


def test_a_path_keeps_the_order_of_its_lambdas(arrays):
    X, _, groups = arrays
    ordered, mixed = (riata.path(*arrays, lambdas=given) for given in ([0.3, 0.1, 0.1, 0.01], [0.1, 0.01, 0.3, 0.1]))
    assert_array_equal(mixed.lambdas, [0.1, 0.01, 0.3, 0.1])
    assert_array_equal(mixed.coefs.toarray(), ordered.coefs.toarray()[[1, 3, 0, 1]])
    assert_array_equal(mixed.predict(X, groups), ordered.predict(X, groups)[:, [1, 3, 0, 1]])


def test_named_radii_go_to_their_groups(arrays):
    named = riata.constrained(*arrays, radii={"common": 0.5, 10: 0.2, 2: 0, 7: 0.1})
    assert_array_equal(named.deviations, riata.constrained(*arrays, radii=[0.5, 0, 0.1, 0.2]).deviations)
    with pytest.raises(riata.InputError, match='"7" has no radius'):
        riata.constrained(*arrays, radii={"common": 0.5, 10: 0.2, 2: 0})


def test_the_views_of_a_path_agree(arrays):
    X, y, groups = arrays
    path = riata.path(X, y, groups, path_length=6)
    model, g = path.model(-1), np.searchsorted([2, 7, 10], groups)
    by_hand = model.intercept + model.group_intercepts[g] + np.sum(X * (model.common + model.deviations[g]), axis=1)
    assert_allclose(path.predict(X, groups)[:, -1], by_hand)
    assert_allclose(model.predict(X, groups), by_hand)
    assert_array_equal(path.group_intercepts[-1], model.group_intercepts)
    tidy = path.to_frame().query("group == '10' and feature == 'x1'")
    assert tidy.value.iloc[-1] == model.deviations[2, 1] < -0.5
    assert riata.path(X, y, path_length=6).coefs.shape == (6, 8)


@pytest.mark.parametrize("solver", ["auto", "dasher"])
def test_constrained_meets_its_radii(arrays, solver):
    model = riata.constrained(*arrays, radii=[0.5, 0, 0.1, np.inf], solver=solver, standardize=False, intercept=False)
    assert_allclose(np.abs([model.common, *model.deviations[:2]]).sum(axis=1), [0.5, 0, 0.1], atol=1e-6)
    assert np.all(model.deviations[2] != 0)
    assert model.iterations > 0


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_the_command_line_gives_the_same_model(frame, cli, tmp_path, family):
    settings, flags = {}, []
    if family == "binomial":
        frame["y"] = np.where(frame.y > 0, "yes", "no")
    elif family != "gaussian":
        frame["y"] = np.ceil(np.exp(frame.y / 3))
    if family == "cox":
        frame["died"], settings, flags = np.arange(len(frame)) % 4 > 0, {"event": "died"}, ["--event", "died"]
    frame.to_csv(tmp_path / "data.csv", index=False)
    flags += ["--y", "y", "--group", "site", "--family", family, "--folds", "3"]
    assert cli("fit", "data.csv", *flags, "-o", "cli.json").returncode == 0

    model = riata.fit(frame, "y", "site", family=family, folds=3, **settings)
    model.save(tmp_path / "python.json")
    ours, theirs = (json.loads((tmp_path / name).read_text("utf-8")) for name in ("python.json", "cli.json"))
    assert (ours["encoding"], ours["solution"]) == (theirs["encoding"], theirs["solution"])

    predicted = pd.read_csv(io.StringIO(cli("predict", "python.json", "data.csv").stdout)).prediction
    assert_allclose(riata.load(tmp_path / "cli.json").predict(frame), predicted, rtol=1e-12)
    listed = pd.read_csv(io.StringIO(cli("coef", "cli.json").stdout))
    pd.testing.assert_frame_equal(model.coef(), listed, check_dtype=False)


def test_errors_are_the_command_lines(frame, cli, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(riata.InputError, match='did you mean "site"') as caught:
        riata.fit(frame, "y", "sote")
    assert str(caught.value).replace("(groups=)", "(--group)") in cli("fit", "data.csv", "--y=y", "--group=sote").stderr
    with pytest.raises(riata.ConvergenceError, match=r"\(max_iterations=, lambdas=, tol=\)"):
        riata.fit(frame, frame.y > 0, "site", family="binomial", drop="y", lambdas=1e-3, max_iterations=1, tol=1e-12)
    with pytest.raises(OSError, match="absent"):
        riata.load(tmp_path / "absent")


def test_files_follow_the_working_directory(frame, tmp_path, monkeypatch):
    model = riata.fit(frame, "y", "site", lambdas=0.1)
    monkeypatch.chdir(tmp_path)
    model.save("model.json")
    assert_array_equal(riata.load(tmp_path / "model.json").common, model.common)


def test_pickles_outlive_the_child(frame):
    model, path = riata.fit(frame, "y", "site", lambdas=0.1), riata.path(frame, "y", "site", lambdas=[0.2, 0.1])
    before, kept = model.predict(frame), pickle.dumps((model, path))
    riata.shutdown()
    model, path = pickle.loads(kept)
    assert_array_equal(model.predict(frame), before)
    assert_allclose(path.predict(frame)[:, 1], before, atol=1e-3)


def test_pickles_of_version_1_predict_as_they_did():
    kept = pickle.loads(Path(__file__).with_name("state-1.pickle").read_bytes())
    rows = pd.DataFrame(kept["rows"])
    for fit, predictions in kept["fits"]:
        assert_allclose(fit.predict(rows), predictions, rtol=1e-12)
    classifier, chances = kept["classifier"]
    assert_allclose(classifier.predict_proba(rows.drop(columns="y")), chances, rtol=1e-12)


def test_a_warning_names_its_outcome(frame):
    outcomes = pd.DataFrame({"whole": frame.y, "patchy": frame.y.where(frame.visits > 1)})
    with pytest.warns(riata.RiataWarning) as caught:
        riata.fit_each(frame[["dose", "visits"]], outcomes, lambdas=0.1)
    assert [str(warning.message).partition(":")[0] for warning in caught] == ['Outcome "patchy"']


def test_each_outcome_is_fitted_as_if_alone(frame):
    outcomes = pd.DataFrame({"a": frame.y, "b": frame.y.where(frame.visits > 1)})
    models = riata.fit_each(frame.drop(columns="y"), outcomes, "site", lambdas=0.1)
    alone = riata.fit(frame.drop(columns="y"), outcomes.b, "site", lambdas=0.1)
    assert list(models) == ["a", "b"]
    assert_allclose(models["b"].common, alone.common, atol=1e-9)


def test_explanations_sum_to_the_prediction(frame):
    model = riata.fit(frame, "y", "site", lambdas=0.05)
    rows = model.explain(frame, top=2).groupby("row")
    total = rows.common.sum() + rows.deviation.sum() + rows.base.first() + rows.rest.first()
    assert_allclose(total, model.predict(frame))


def test_analyses_plots_and_report(frame, tmp_path):
    import matplotlib

    matplotlib.use("agg")
    frame = frame.rename(columns={"age": "_$\\age$"})
    model = riata.fit(frame, "y", "site", folds=3)
    comparison = riata.compare(frame, "y", "site", folds=3, outer_folds=3)
    stability = riata.stability(frame, "y", "site", resamples=20)
    scores = comparison.overall.set_index("method")["mean"]
    assert scores["shared"] < scores["pooled"] / 2
    assert len(comparison.by_group) == 15
    assert ("west", "dose") in set(stability.terms.query("stable")[["group", "feature"]].itertuples(index=False))
    assert model.lambda_ == model.cv.sort_values("mean", kind="stable")["lambda"].iloc[0]
    assert "shared" in str(comparison)

    model.attach(comparison, stability).report(tmp_path / "report.html")
    sections = re.findall(r'<section id="(\w+)"', (tmp_path / "report.html").read_text("utf-8"))
    assert {"deviations", "comparison", "stability"} <= set(sections)
    for ax in (
        model.plot_cv(),
        model.plot_effects(),
        comparison.plot(),
        stability.plot(),
        riata.path(frame, "y", "site").plot(),
    ):
        ax.figure.canvas.draw()
        assert ax.has_data()


def test_the_manual_runs(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), scope)
    assert scope["search"].best_score_ > 0.5
    assert (tmp_path / "report.html").exists()


def test_the_worked_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "paper.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert pd.read_csv("table.csv")["effect (95% CI)"].str.contains(" to ").any()
    assert {"forest.pdf", "heatmap.pdf", "calibration.pdf", "paper.html"} <= {file.name for file in tmp_path.iterdir()}


def test_random_levels_are_reported_and_can_be_fixed(arrays):
    X, y, groups = arrays
    y = y + groups
    model = riata.fit(X, y, groups, lambdas=0.1)
    assert model.levels["variance"] == pytest.approx(np.var([2, 7, 10], ddof=1), rel=0.2)
    assert_allclose(riata.fit(X, y, groups, lambdas=0.1, rho=model.levels["rho"]).common, model.common)
    assert riata.fit(X, y, groups, lambdas=0.1, rho=0).levels["rho"] == 0
    assert riata.fit(X, y, groups, lambdas=0.1, group_intercepts="shrunk").levels is None
