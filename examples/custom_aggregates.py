"""Defines two aggregates in pandas, and uses them in `groupBy`, over a window and in SQL.

scripts/run examples/custom_aggregates.py
"""

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

spark = SparkSession.builder.appName("custom-aggregates").getOrCreate()


@F.pandas_udf("double")
def weighted_median(values: pd.Series, weights: pd.Series) -> float:
    order = np.argsort(values.to_numpy())
    reached = np.cumsum(weights.to_numpy()[order])
    return values.to_numpy()[order][np.searchsorted(reached, reached[-1] / 2)]


@F.pandas_udf("double")
def spread(values: pd.Series) -> float:
    return values.quantile(0.75) - values.quantile(0.25)


random = np.random.default_rng(11)
count = 600
trades = spark.createDataFrame(
    pd.DataFrame(
        {
            "number": np.arange(count),
            "stock": random.choice(["ash", "birch", "cedar"], count),
            "price": random.lognormal(3, 0.2, count).round(2),
            "shares": random.integers(1, 500, count),
        }
    )
)

by_stock = trades.groupBy("stock").agg(weighted_median("price", "shares").alias("typical_price"))
by_stock.orderBy("stock").show()

last_twenty = Window.partitionBy("stock").orderBy("number").rowsBetween(-19, 0)
unrest = trades.withColumn("spread", F.round(spread("price").over(last_twenty), 3))
unrest.orderBy(F.desc("spread"), "number").show(3)

spark.udf.register("spread", spread)
spark.sql(
    "SELECT stock, round(spread(price), 3) AS spread FROM {trades} GROUP BY stock ORDER BY stock",
    trades=trades,
).show()
spark.stop()
