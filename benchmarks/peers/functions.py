"""Typical user functions. Every system calls these same ones."""

import re
from datetime import datetime
from email.utils import parseaddr
from functools import cache

import numpy as np
import pandas as pd

TARIFFS = {code: code / 7 for code in range(10_000)}


def score(x, y):
    if x is not None and y is not None:
        return float(np.log1p(x) * np.sqrt(y))


def scores(x, y):
    return np.log1p(x.fillna(0)) * np.sqrt(y.fillna(0))


def tax(income, rate):
    if income is None or rate is None:
        return None
    if income < 1000:
        return 0.0
    return min(income - 1000, 4000) * rate / 100 + max(income - 5000, 0) * 0.45


def clean_email(email):
    return email.strip().lower() if email else None


def clean_emails(emails):
    return emails.str.strip().str.lower()


def masked(phone):
    digits = re.sub("[^0-9]", "", phone or "")
    if len(digits) > 6:
        return f"***{digits[-4:]}"


def parse_record(record):
    if record is None:
        return None
    name, count = record.split(",")
    return {"name": name, "count": int(count)}


def day_of_week(day):
    try:
        return datetime.strptime(day, "%Y-%m-%d").weekday()
    except (TypeError, ValueError):
        return None


def tariffs(codes):
    return codes.map(lambda code: TARIFFS.get(code, 0.0))


def inequality(sold: pd.Series) -> float:
    rising = np.sort(sold.dropna().values)
    size = len(rising)
    if size < 2:
        return None
    return 2 * np.sum(rising * np.arange(1, size + 1)) / (size * rising.sum()) - 1 - 1 / size


def middle_half(sold: pd.Series) -> float:
    return sold.quantile(0.75) - sold.quantile(0.25)


def standings(shop):
    place = shop.sold.rank(ascending=False)
    return pd.DataFrame({"share": shop.sold / (shop.sold.sum() or 1), "place": place})


def history(shop):
    shop = shop.sort_values("at")
    shop["age"] = (shop["at"] - shop["at"].min()) / 1000
    shop["nth"] = range(1, len(shop) + 1)
    shop["gap"] = (shop["at"].diff().fillna(0) / 1000).expanding().mean()
    return shop[["age", "nth", "gap"]]


@cache
def trained(trees):
    # Imported late, so that the other jobs' memory does not include it.
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression

    points = np.random.default_rng(3).uniform(0, 50, (2000, 2))
    model = (
        GradientBoostingClassifier(max_depth=5, random_state=3) if trees else LogisticRegression()
    )
    return model.fit(points, points[:, 1] < 25 + 20 * np.sin(points[:, 0] / 5))


def chances_by(model):
    def chances(cost, sold):
        points = np.column_stack([cost.fillna(0), sold.fillna(0)])
        return pd.Series(model.predict_proba(points)[:, 1])

    return chances


def address(email):
    return parseaddr(email or "")[1]


def buckets(emails):
    return (pd.util.hash_pandas_object(emails.fillna(""), index=False) % 100).astype("int64")


def fit_tree(shop):
    from sklearn.tree import DecisionTreeRegressor

    shop = shop.fillna(0)
    tree = DecisionTreeRegressor(max_depth=2).fit(shop[["cost"]].values, shop["sold"].values)
    return pd.DataFrame({"forecast": tree.predict([[25.0]])})
