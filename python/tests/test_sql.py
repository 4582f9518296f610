"""The query of riata export gives what riata predict does, on SQLite and DuckDB, however the table was loaded."""

import csv
import io
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def sqlite_of_text(path, table):
    """As the shell's .import does: every cell is text, and a missing one is empty."""
    with open(path, encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    database = sqlite3.connect(":memory:")
    database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(quoted(name) + ' TEXT' for name in header)})")
    database.executemany(f"INSERT INTO {quoted(table)} VALUES ({', '.join('?' * len(header))})", rows)
    return database


def sqlite_of_frame(path, table):
    database = sqlite3.connect(":memory:")
    pd.read_csv(path).to_sql(table, database, index=False)
    return database


def duckdb_of_file(path, table):
    database = duckdb.connect(config={"threads": 1})
    database.execute(f"CREATE TABLE {quoted(table)} AS FROM read_csv(?, header = true)", [str(path)])
    return database


LOADERS = [sqlite_of_text, sqlite_of_frame, duckdb_of_file]


def result(database, query):
    cursor = database.execute(query)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


@pytest.fixture
def output(cli):
    def run(*arguments):
        done = cli(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def agree(output, tmp_path):
    """Fits one table, and holds each engine to predict on another. Returns the query."""

    def check(train, new, *options, table="rows", loaders=LOADERS):
        train.to_csv(tmp_path / "train.csv", index=False)
        new.to_csv(tmp_path / "new.csv", index=False)
        output("fit", "train.csv", "-o", "model.json", "--threads", "1", *options)
        wanted = pd.read_csv(io.StringIO(output("predict", "model.json", "new.csv")))
        assert wanted.prediction.nunique() > 1
        query = output("export", "model.json", "--sql", table)
        for load in loaders:
            got = result(load(tmp_path / "new.csv", table), query)
            assert list(got.columns[-new.shape[1] :]) == list(new.columns)
            for name in wanted.filter(regex="^(prediction$|probability_)"):
                if wanted[name].dtype.kind in "fi":
                    np.testing.assert_allclose(got[name], wanted[name], rtol=1e-9, atol=1e-9, err_msg=load.__name__)
                else:
                    assert list(got[name]) == list(wanted[name])
        return query

    return check


def patients(seed, n=300):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(
        {
            "age": rng.normal(50, 10, n),
            "dose": rng.normal(size=n),
            "visits": rng.integers(0, 9, n),
            "stage": rng.choice(["I", "II", "III"], n),
            "smoker": rng.random(n) < 0.4,
            "ward": rng.integers(1, 7, n),
            "log_years": rng.normal(size=n) / 4,
        }
    )
    data["site"] = np.array(["west", "north", "süd"])[data.ward % 3]
    eta = np.sin(data.age / 5) + (data.stage == "III") - data.smoker + data.dose * (data.ward - 3) / 3 + data.visits / 9
    data.loc[::17, "age"] = np.nan
    data.loc[::19, "stage"] = None
    return data, eta.to_numpy(), rng


@pytest.fixture
def strangers():
    """New rows, with unseen groups and levels, missing values that training lacked, and ages beyond the knots."""
    data = patients(1, 60)[0]
    data.loc[:2, "site"] = ["east", None, "east"]
    data["ward"], data["visits"] = data.ward.astype(float), data.visits.astype(float)
    data.loc[3:4, "ward"] = [99, np.nan]
    data.loc[5, "stage"] = "IV"
    data.loc[6, "visits"] = np.nan
    data.loc[7:8, "age"] = [-5, 140]
    return data


def outcome(kind, eta, rng):
    """Returns the outcome's columns, and the options that go with them."""
    chance, n = 1 / (1 + np.exp(-eta)), len(eta)
    binomial = ["--family", "binomial"]
    cox = ["--family", "cox", "--event", "died"]
    times = {"y": rng.exponential(np.exp(-eta)), "died": rng.random(n) < 0.8}
    return {
        "gaussian": ({"y": eta + rng.normal(size=n) / 3}, []),
        "binomial": ({"y": rng.binomial(1, chance)}, binomial),
        "counts": ({"y": rng.binomial(9, chance), "n": 9}, [*binomial, "--trials", "n"]),
        "poisson": ({"y": rng.poisson(np.exp(eta))}, ["--family", "poisson"]),
        "cox": (times, cox),
        "strata": ({**times, "era": rng.integers(0, 2, n)}, [*cox, "--strata", "era"]),
    }[kind]


@pytest.mark.parametrize("kind", ["gaussian", "binomial", "counts", "poisson", "cox", "strata"])
def test_each_family(agree, strangers, kind):
    train, eta, rng = patients(0)
    columns, options = outcome(kind, eta, rng)
    options = [*options, "-y", "y", "--group", "ward", "--offset", "log_years", "--lambda", "0.005", "--tau", "1"]
    assert "deviations" in agree(train.assign(**columns), strangers, *options)


@pytest.mark.parametrize("options", [["--blend"], ["--smooth", "age", "--smooth", "visits"]])
def test_curves(agree, strangers, options):
    train, eta, rng = patients(0)
    train["y"] = eta + rng.normal(size=len(eta)) / 3
    assert "COS(" in agree(train, strangers, "-y", "y", "--group", "site", "--folds", "3", *options)


@pytest.mark.parametrize("groups", [["site/ward"], ["site", "smoker"], ["site/ward", "stage"]])
def test_nested_and_crossed_groupings(agree, strangers, groups):
    train, eta, rng = patients(0)
    train["y"] = eta + rng.normal(size=len(eta)) / 3
    train.loc[::13, "ward"] = np.nan
    strangers.loc[10:20, "site"] = "west"  # wards under a site that is not theirs
    options = [f"--group={group}" for group in groups]
    assert "deviations0_1" in agree(train, strangers, "-y", "y", *options, "--lambda", "0.005", "--rho", "1")


def test_classes(agree, strangers):
    train, eta, rng = patients(0)
    train["y"] = pd.qcut(eta + rng.normal(size=len(eta)), 3, labels=["it's low", 'a "middle"', "high"])
    strangers.loc[9, "dose"] = 1e5  # whose odds overflow
    agree(train, strangers, "-y", "y", "--family", "multinomial", "--group", "ward", "--lambda", "0.005", "--rho", "1")


def test_controls_take_the_subtype_of_their_set(agree):
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"set": np.arange(240) // 3, "case": np.arange(240) % 3 == 0, "x": rng.normal(size=240)})
    data["kind"] = np.where(data.case, np.where(data.set % 2, "a", "b"), "control")
    data["x"] += np.where(data.kind == "a", 1.5, 0)
    options = ["--family", "binomial", "--strata", "set", "--group", "kind", "--lambda", "0.002", "--tau", "1"]
    assert "deviations" in agree(data, data[1:], "-y", "case", *options)


def test_names_and_labels_stay_text(agree):
    rng = np.random.default_rng(3)
    labels = ["O'Brien", "'); DROP TABLE rows; --", 'a "b"', "back\\", "%s", "two\nlines", "/* 日本", "None"]
    codes = rng.integers(0, len(labels), (2, 400))
    columns = ['x"; --', "select", "riata_row", "a.b", "%d", "x0", "link0"]
    data = pd.DataFrame(rng.normal(size=(400, len(columns))), columns=columns)
    data["y"] = data.sum(axis=1) + codes[0] + codes[1] * data["select"]
    data["it's"], data["group by"] = np.array(labels)[codes]
    options = ["-y", "y", "--group", "group by", "--lambda", "0.001", "--tau", "1"]
    agree(data, data, *options, table='riata_table"; DROP TABLE x; --', loaders=[sqlite_of_text, duckdb_of_file])


def test_codes_and_marks_are_read_as_in_training(agree):
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"zip": rng.choice(["007", "010", "12"], 200), "x": rng.normal(size=200)})
    data["y"] = data.x * data.zip.astype(int)
    data["x"] = data.x.astype(object)
    data.loc[::9, "x"], data.loc[1::9, "x"] = -99, "NA"
    agree(data, data, "-y", "y", "--group", "zip", "--missing=-99", "--lambda", "0.01", "--tau", "1")


def test_labels_that_are_numbers_match_by_value(agree):
    def duckdb_of_decimals(path, table):
        database = duckdb_of_file(path, "given")
        database.execute(f"CREATE VIEW {quoted(table)} AS SELECT * REPLACE (dose::DECIMAL(15, 6) AS dose) FROM given")
        return database

    rng = np.random.default_rng(6)
    data = pd.DataFrame({"dose": rng.choice([1e-5, 0.5, 7, 1234567.5], 100), "x": rng.normal(size=100)})
    data["y"] = data.x * np.log(data.dose)
    options = ["-y", "y", "--group", "dose", "--lambda", "0.01", "--tau", "1"]
    agree(data, data, *options, loaders=[*LOADERS, duckdb_of_decimals])


def test_a_model_of_more_terms_than_an_expression_can_be_deep(agree):
    rng = np.random.default_rng(5)
    data = pd.DataFrame(rng.normal(size=(30, 1200))).add_prefix("x").assign(y=rng.normal(size=30))
    query = agree(data, data, "-y", "y", "--alpha", "0", "--lambda", "1", loaders=LOADERS[1:])
    assert query.count("_cell AS DOUBLE") == 1200


def test_a_cell_that_is_no_number_gives_no_prediction(output, frame, tmp_path):
    frame.to_csv(tmp_path / "train.csv", index=False)
    output("fit", "train.csv", "-y", "y", "--lambda", "0.01", "-o", "model.json")
    frame[:3].assign(age=["1.5", "12 years", "<3"]).to_csv(tmp_path / "new.csv", index=False)
    query = output("export", "model.json", "--sql", "rows", "--schema", "main")
    for load in LOADERS:
        assert list(result(load(tmp_path / "new.csv", "rows"), query).prediction.isna()) == [False, True, True]


def test_a_column_that_the_table_lacks_is_an_error(output, frame, tmp_path):
    frame.to_csv(tmp_path / "train.csv", index=False)
    output("fit", "train.csv", "-y", "y", "--lambda", "0.01", "-o", "model.json")
    frame.drop(columns="age").to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        result(sqlite_of_frame(tmp_path / "new.csv", "rows"), output("export", "model.json", "--sql", "rows"))


def test_columns_that_differ_only_in_case_are_refused(output, cli, frame, tmp_path):
    frame.rename(columns={"dose": "AGE"}).to_csv(tmp_path / "train.csv", index=False)
    output("fit", "train.csv", "-y", "y", "--lambda", "0.01", "-o", "model.json")
    done = cli("export", "model.json", "--sql", "rows")
    assert done.returncode != 0 and "only in case" in done.stderr and not done.stdout
