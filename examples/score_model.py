"""Trains a churn model on a sample, saves it with joblib, and scores every customer with it.

scripts/run examples/score_model.py [--customers N] [--threshold P]
"""

import argparse
import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from pyspark import SparkFiles
from pyspark.sql import Observation, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

log = logging.getLogger("score_model")
NUMBERS = ["months", "monthly_fee", "tickets"]


def write_customers(path, count):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {
            "id": np.arange(count),
            "plan": rng.choice(["basic", "Basic ", "plus", "pro", ""], count),
            "months": rng.integers(1, 72, count),
            "monthly_fee": rng.normal(60, 20, count).round(2),
            "tickets": rng.poisson(1.5, count),
        }
    )
    risk = 0.5 * table.tickets - 0.05 * table.months + 0.01 * table.monthly_fee
    table["churned"] = rng.random(count) < 1 / (1 + np.exp(-risk))
    table.loc[rng.random(count) < 0.05, "monthly_fee"] = np.nan
    table.to_csv(path, index=False, na_rep="NA")


def train(sample):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    plans = OneHotEncoder(handle_unknown="ignore")
    columns = ColumnTransformer([("numbers", numbers, NUMBERS), ("plans", plans, ["plan"])])
    champion = make_pipeline(columns, LogisticRegression())
    challenger = GradientBoostingClassifier(n_estimators=20, random_state=0)
    challenger.fit(sample[NUMBERS].fillna(0).to_numpy(), sample["churned"])
    return champion.fit(sample.drop(columns="churned"), sample["churned"]), challenger


@F.pandas_udf(DoubleType())
def champion_score(batches: Iterator[pd.DataFrame]) -> Iterator[pd.Series]:
    model = joblib.load(SparkFiles.get("churn.joblib"))
    for batch in batches:
        yield pd.Series(model.predict_proba(batch)[:, 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--customers", type=int, default=5000)
    parser.add_argument("--threshold", type=float, default=0.6)
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO)
    spark = SparkSession.builder.appName("score-model").getOrCreate()
    log.info("Spark %s, application %s", spark.version, spark.sparkContext.applicationId)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_customers(folder / "customers.csv", arguments.customers)
        customers = (
            spark.read.options(header=True, inferSchema=True, nullValue="NA")
            .csv(f"{folder}/customers.csv")
            .withColumn("plan", F.coalesce(F.lower(F.trim("plan")), F.lit("unknown")))
        )
        sample = customers.where(F.abs(F.hash("id")) % 10 < 3).orderBy("id").drop("id").toPandas()
        champion, challenger = train(sample)
        joblib.dump(champion, folder / "churn.joblib")
        spark.sparkContext.addFile(f"{folder}/churn.joblib")
        shared = spark.sparkContext.broadcast(challenger)

        @F.pandas_udf("double")
        def challenger_score(*columns: pd.Series) -> pd.Series:
            features = pd.concat(columns, axis=1).fillna(0).to_numpy()
            return pd.Series(shared.value.predict_proba(features)[:, 1])

        @F.udf("struct<action: string, discount: double>")
        def offer(score, fee):
            if score < arguments.threshold:
                return {"action": "none", "discount": 0.0}
            action = "call" if score > 0.85 else "mail"
            return {"action": action, "discount": round(min((fee or 0.0) * score / 4, 15.0), 2)}

        quality = Observation("quality")
        scored = (
            customers.withColumn("champion", champion_score(F.struct("plan", *NUMBERS)))
            .withColumn("challenger", challenger_score(*NUMBERS))
            .withColumn("offer", offer("champion", "monthly_fee"))
            .observe(quality, F.count(F.lit(1)).alias("rows"), F.count("monthly_fee").alias("fees"))
        )
        scored.write.mode("overwrite").partitionBy("plan").parquet(f"{folder}/scores")
        print("observed:", quality.get)

        scores = spark.read.parquet(f"{folder}/scores")
        long = scores.unpivot(["id", "churned"], ["champion", "challenger"], "model", "score")
        order = Window.partitionBy("model").orderBy(F.round("score", 6), "id")
        ranked = long.select(
            "*", F.rank().over(order).alias("r"), F.ntile(5).over(order).alias("q")
        )
        spark.sql(
            """SELECT model,
                      round((sum(r) FILTER (WHERE churned)
                             - count_if(churned) * (count_if(churned) + 1) / 2)
                            / count_if(churned) / count_if(NOT churned), 3) AS auc,
                      round(avg(-ln(if(churned, score, 1 - score))), 3) AS log_loss,
                      count_if(score >= :threshold) AS flagged
               FROM {ranked} GROUP BY model ORDER BY model""",
            args={"threshold": arguments.threshold},
            ranked=ranked,
        ).show()
        lift = (
            ranked.groupBy("q").pivot("model").agg(F.round(F.avg(F.col("churned").cast("int")), 2))
        )
        lift.orderBy("q").show()
        scores.stat.crosstab("plan", "churned").orderBy("plan_churned").show()
        print("agreement:", round(scores.stat.corr("champion", "challenger"), 3))
        calls = scores.where("offer.action = 'call'").select("id", "plan", "offer.*")
        calls.orderBy(F.desc("discount"), "id").limit(3).write.csv(f"{folder}/calls", header=True)
        print(*(path.read_text() for path in (folder / "calls").glob("part-*.csv")), end="")
    spark.stop()


if __name__ == "__main__":
    main()
