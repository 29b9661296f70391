"""Fits one price model for each product, and suggests the price that earns the most.

scripts/run examples/train_per_group.py
"""

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from sklearn.linear_model import LinearRegression


def make_sales(products=200, weeks=52):
    random = np.random.default_rng(5)
    product = np.repeat(np.arange(products), weeks)
    price = random.uniform(5, 15, len(product))
    promoted = random.random(len(product)) < 0.2
    units = 200 - (6 + product % 7) * price + 25 * promoted + random.normal(0, 5, len(product))
    return pd.DataFrame({"product": product, "price": price, "promoted": promoted, "units": units})


def fit_demand(sales: pd.DataFrame) -> pd.DataFrame:
    features = sales[["price", "promoted"]].astype(float)
    model = LinearRegression().fit(features, sales["units"])
    return pd.DataFrame(
        {
            "product": [sales["product"].iloc[0]],
            "best_price": [-model.intercept_ / (2 * model.coef_[0])],
            "promotion_gain": [model.coef_[1]],
            "r2": [model.score(features, sales["units"])],
        }
    )


spark = SparkSession.builder.appName("train-per-group").getOrCreate()
sales = spark.createDataFrame(make_sales())
models = sales.groupBy("product").applyInPandas(
    fit_demand, "product long, best_price double, promotion_gain double, r2 double"
)
models.select([F.round(name, 2).alias(name) for name in models.columns]).orderBy("product").show(5)
print("models that explain under 90%:", models.where("r2 < 0.9").count())
spark.stop()
