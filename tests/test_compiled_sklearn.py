"""The estimators of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from compiling import assert_native, reason
from number_tables import assert_agrees, by_group, number_table
from pyspark.errors import PythonException
from sklearn import ensemble, linear_model, preprocessing, tree
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

pytestmark = pytest.mark.filterwarnings("ignore")

RNG = np.random.default_rng(1)
# On a grid of 0.2, the thresholds fall on values that the table has.
SAMPLE = np.c_[RNG.integers(-20, 20, 400) / 5, RNG.integers(0, 6, 400)]
WITH_GAPS = np.where(RNG.random(SAMPLE.shape) < 0.1, np.nan, SAMPLE)
NUMBERS = np.sin(SAMPLE[:, 0]) + SAMPLE[:, 1] + RNG.random(400) + 1
TWO, THREE, NINE = NUMBERS > 4, NUMBERS.astype(int) % 3 * 10, (NUMBERS * 5).astype(int) % 9
FEW = {"n_estimators": 5, "random_state": 0}

LINEAR = [
    (linear_model.LinearRegression(), NUMBERS, "predict"),
    (linear_model.Ridge(fit_intercept=False), np.c_[NUMBERS, TWO], "predict"),
    (linear_model.Lasso(0.1), NUMBERS, "predict"),
    (linear_model.LogisticRegression(), TWO, "predict_proba"),
    (linear_model.LogisticRegression(), THREE, "predict_proba"),
    (linear_model.LogisticRegression(), TWO, "decision_function"),
    (linear_model.RidgeClassifier(), THREE, "predict"),
    (
        make_pipeline(preprocessing.StandardScaler(), "passthrough", linear_model.ElasticNet(0.1)),
        NUMBERS,
        "predict",
    ),
]
TAKE_NAN = [
    (preprocessing.StandardScaler(), None, "transform"),
    (SimpleImputer(strategy="median"), None, "transform"),
    (preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False), None, "transform"),
    (
        preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        None,
        "transform",
    ),
    (preprocessing.MinMaxScaler((1, 2), clip=True), None, "transform"),
    (make_pipeline(preprocessing.RobustScaler(), preprocessing.MaxAbsScaler()), None, "transform"),
    (tree.DecisionTreeRegressor(random_state=0), NUMBERS, "predict"),
    (tree.DecisionTreeRegressor(), np.ones(400), "predict"),
    (tree.DecisionTreeClassifier(max_leaf_nodes=9, random_state=0), THREE, "predict"),
    (ensemble.RandomForestRegressor(**FEW), NUMBERS, "predict"),
    (ensemble.RandomForestClassifier(max_depth=4, **FEW), THREE, "predict_proba"),
    (ensemble.ExtraTreesClassifier(**FEW), NINE, "predict"),
    (ensemble.HistGradientBoostingRegressor(max_iter=5, loss="poisson"), NUMBERS, "predict"),
    (ensemble.HistGradientBoostingClassifier(max_iter=5), TWO, "predict_proba"),
    (ensemble.HistGradientBoostingClassifier(max_iter=2), NINE, "predict_proba"),
]
BOOSTED = [
    (ensemble.GradientBoostingRegressor(loss="huber", **FEW), NUMBERS, "predict"),
    (ensemble.GradientBoostingClassifier(**FEW), TWO, "predict"),
    (ensemble.GradientBoostingClassifier(loss="exponential", **FEW), TWO, "predict_proba"),
    (ensemble.GradientBoostingClassifier(**FEW), NINE, "predict_proba"),
]


def inference(model, method, fill):
    def infer(gaps, n):
        result = getattr(model, method)(np.c_[gaps.fillna(fill), n])
        return 1.0 * (result if result.ndim == 1 else np.append(result[:, 0], result[:, -1]))

    return infer


@pytest.mark.parametrize(("model", "target", "method"), LINEAR, ids=lambda x: type(x).__name__)
def test_linear_models(spark, model, target, method):
    assert_agrees(number_table(spark), inference(model.fit(SAMPLE, target), method, 0), rounds=True)


@pytest.mark.parametrize(("model", "target", "method"), TAKE_NAN, ids=lambda x: type(x).__name__)
def test_every_bit_with_missing_values(spark, model, target, method):
    function = inference(model.fit(WITH_GAPS, target), method, np.nan)
    assert_agrees(number_table(spark), function, share=0.99)


@pytest.mark.parametrize(("model", "target", "method"), BOOSTED, ids=lambda x: type(x).__name__)
def test_every_bit_of_boosting(spark, model, target, method):
    assert_agrees(number_table(spark), inference(model.fit(SAMPLE, target), method, 0))


@pytest.mark.parametrize(
    ("texts", "last", "sparse_threshold"),
    [
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), linear_model.Ridge(), 1),
        (preprocessing.OneHotEncoder(drop="first"), tree.DecisionTreeRegressor(), 0),
        (
            make_pipeline(
                SimpleImputer(missing_values=None, strategy="constant", fill_value="b"),
                preprocessing.OrdinalEncoder(),
            ),
            linear_model.Ridge(),
            0,
        ),
    ],
)
def test_columns_of_numbers_and_text(spark, texts, last, sparse_threshold):
    names = {0: "a", 1: "b", 2: "c", 3: "a", 4: "é", 5: None}
    sample = pd.DataFrame({"gaps": WITH_GAPS[:, 0], "n": SAMPLE[:, 1].astype(int), "unused": 0.0})
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), preprocessing.StandardScaler()), ["gaps"]),
        (texts, ["name"]),
        ("passthrough", ["n"]),
        sparse_threshold=sparse_threshold,
    )
    model = make_pipeline(columns, last).fit(sample.assign(name=sample.n.map(names)), NUMBERS)

    def infer(gaps, n):
        name = n.apply(lambda k: names[k])
        return model.predict(pd.DataFrame({"name": name, "n": n, "gaps": gaps}))

    assert_agrees(number_table(spark), infer, rounds=True)


def test_frame_with_names_and_text_labels(spark):
    model = tree.DecisionTreeClassifier(max_depth=3)
    model.fit(pd.DataFrame(SAMPLE, columns=["a", "b"]), np.where(TWO, "high", "low"))
    table = number_table(spark)
    assert_agrees(
        table, lambda x, n: model.predict(pd.DataFrame({"a": x, "b": n})), returns="array<string>"
    )
    with pytest.raises(PythonException, match="feature names should match"):
        by_group(table, lambda x, n: model.predict(pd.DataFrame({"b": n, "a": x})), True)


def test_one_row_in_a_row_function(spark):
    model = ensemble.GradientBoostingClassifier(**FEW).fit(SAMPLE, TWO)

    def classify(x, n):
        row = np.array([x, n]).reshape(1, -1)
        return float(model.predict_proba([[x, n]])[0][1] + model.predict(row)[0])

    assert_native(number_table(spark).select("x", "n").limit(50), classify, "double")


@pytest.mark.parametrize(
    ("model", "fill", "message"),
    [
        (linear_model.Ridge(), np.nan, "contains NaN"),
        (ensemble.GradientBoostingRegressor(**FEW), np.nan, "contains NaN"),
        (tree.DecisionTreeRegressor(), 1e300, "too large"),
        (make_pipeline(preprocessing.MinMaxScaler(clip=True), linear_model.Ridge()), np.inf, "inf"),
    ],
)
def test_input_that_is_rejected(spark, model, fill, message):
    function = inference(model.fit(SAMPLE, NUMBERS), "predict", fill)
    with pytest.raises(PythonException, match=message):
        by_group(number_table(spark), function, True)


def test_what_is_left_to_workers(spark):
    class Mine(linear_model.Ridge):
        pass

    def why(model):
        model.fit(SAMPLE, NUMBERS)
        return reason(spark.range(1), lambda k: float(model.predict([[k, k]])[0]), "double")

    assert "predict" in why(Mine())
    assert "`init`" in why(ensemble.GradientBoostingRegressor(init=linear_model.Ridge(), **FEW))
    assert "overwrites" in why(make_pipeline(preprocessing.MaxAbsScaler(copy=False), Mine()))


@pytest.mark.parametrize(
    "design",
    [
        lambda x, n: x.values.reshape(-1, 1),
        lambda x, n: pd.DataFrame({"a": x, "b": n, "c": x * n}),
        lambda x, n: np.c_[x, n, x * 2 - n, n * 0 + 0.1],
    ],
    ids=["one", "frame", "singular"],
)
@pytest.mark.parametrize("has_intercept", [True, False])
def test_regression_for_each_group(spark, design, has_intercept):
    def regress(x, y, n):
        X = design(x, n)
        model = linear_model.LinearRegression(fit_intercept=has_intercept).fit(X, y)
        return [*model.coef_, model.intercept_, model.predict(X)[0], model.score(X, y)]

    assert_agrees(number_table(spark), regress, rounds=True, share=0.99)
