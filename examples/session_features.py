"""Builds a table of features for each customer from a click stream and a spreadsheet's export.

scripts/run examples/session_features.py [--events N] [--gap "30 minutes"]
"""

import argparse
import json
import math
import random
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType

CUSTOMERS = """\
Customer ID;Name;Country;Signed up;Credit
1;"Meyer; Anna";de;03.01.2023;1.200,50
2;  bob o'neil ;US ;17.11.2022;80,00
3;Chloé;fr;;N/A
4;"Dan ""the man"" Wu";us;31.02.2023;15,5
5;Eve;;01.06.2023;0
"""


def write_events(path, count):
    rng = random.Random(2)
    when = datetime(2024, 5, 1)
    with path.open("w") as file:
        for number in range(count):
            when += timedelta(seconds=1 + int(rng.expovariate(1 / 240)))
            kind = rng.choices(["view", "View ", "cart", "buy"], [6, 1, 2, 1])[0]
            event = {"id": number, "at": f"{when.isoformat()}Z", "kind": kind}
            event["user"] = {"id": rng.randint(1, 6), "device": rng.choice(["ios", "web", None])}
            if kind == "buy":
                event["currency"] = rng.choice(["EUR", "USD", "usd", "XXX"])
                event["items"] = [
                    {"sku": f"s{rng.randrange(9)}", "price": rng.randrange(100, 9000) / 100}
                    for _ in range(rng.randrange(4))
                ]
            file.write(json.dumps(event)[: 30 if rng.random() < 0.01 else None] + "\n")


@F.udf(DoubleType())
def entropy(kinds):
    shares = [count / len(kinds) for count in Counter(kinds).values()]
    return -sum(share * math.log2(share) for share in shares)


@F.pandas_udf(DoubleType())
def median_gap(seconds: pd.Series) -> float:
    return seconds.sort_values().diff().median()


def spending_trend(sessions: pd.DataFrame) -> pd.DataFrame:
    sessions = sessions.sort_values("start")
    smooth = sessions["spent"].ewm(span=5).mean()
    days = (sessions["start"] - sessions["start"].min()).dt.total_seconds() / 86400
    slope = np.polyfit(days, smooth, 1)[0] if len(sessions) > 2 else np.nan
    return pd.DataFrame({"user_id": [sessions["user_id"].iloc[0]], "trend": [slope]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=3000)
    parser.add_argument("--gap", default="30 minutes")
    arguments = parser.parse_args()
    spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
    rates = spark.sparkContext.broadcast({"EUR": 1.08, "USD": 1.0})

    @F.udf("double")
    def dollars(amount, currency):
        rate = rates.value.get((currency or "").upper())
        return None if amount is None or rate is None else round(amount * rate, 2)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(folder / "events.json", arguments.events)
        (folder / "customers.csv").write_text(CUSTOMERS, encoding="utf-8-sig", newline="\r\n")
        sheet = spark.read.csv(
            f"{folder}/customers.csv", sep=";", header=True, escape='"', nullValue="N/A"
        )
        customers = sheet.toDF(*[c.lower().replace(" ", "_") for c in sheet.columns]).select(
            F.col("customer_id").cast("long").alias("user_id"),
            F.initcap(F.trim("name")).alias("name"),
            F.upper(F.trim("country")).alias("country"),
            F.try_to_timestamp("signed_up", F.lit("dd.MM.yyyy")).cast("date").alias("signed_up"),
            F.translate("credit", ",.", ".").cast("decimal(10,2)").alias("credit"),
        )
        basket = F.aggregate("items", F.lit(0.0), lambda total, item: total + item.price)
        events = (
            spark.read.json(f"{folder}/events.json")
            .where(F.col("_corrupt_record").isNull())
            .select(
                F.col("user.id").alias("user_id"),
                "user.device",
                F.to_timestamp("at").alias("at"),
                F.lower(F.trim("kind")).alias("kind"),
                dollars(basket, "currency").alias("spent"),
            )
            .cache()
        )
        history = Window.partitionBy("user_id").orderBy("at")
        last_day = Window.partitionBy("user_id").orderBy(F.col("at").cast("long"))
        events = events.withColumns(
            {
                "device": F.last("device", ignorenulls=True).over(history),
                "recent": F.count("*").over(last_day.rangeBetween(-86400, 0)),
            }
        )
        sessions = (
            events.groupBy("user_id", F.session_window("at", arguments.gap))
            .agg(
                F.collect_list("kind").alias("kinds"),
                F.coalesce(F.sum("spent"), F.lit(0.0)).alias("spent"),
                F.max_by("device", "at").alias("device"),
                F.max("recent").alias("recent"),
            )
            .select("*", "session_window.start", entropy("kinds").alias("variety"))
        )
        sessions.createOrReplaceTempView("sessions")
        habits = spark.sql("""
            SELECT user_id, count(*) AS sessions, round(avg(variety), 3) AS variety,
                   max(session_window.end - start) AS longest, max(recent) AS busiest_day,
                   round(count_if(array_contains(kinds, 'buy')) / count(*), 3) AS conversion,
                   round(sum(spent), 2) AS spent, max_by(device, start) AS device
            FROM sessions GROUP BY user_id
        """)
        gaps = events.groupBy("user_id").agg(median_gap(F.unix_timestamp("at")).alias("gap"))
        trends = sessions.select("user_id", "start", "spent").groupBy("user_id")
        features = (
            habits.join(gaps, "user_id")
            .join(trends.applyInPandas(spending_trend, "user_id long, trend double"), "user_id")
            .join(F.broadcast(customers), "user_id", "left")
            .withColumn("trend", F.round("trend", 4))
            .withColumn("tenure", F.datediff(F.lit("2024-06-01"), "signed_up"))
            .fillna({"country": "??", "credit": 0})
        )
        features.repartition(1).write.parquet(f"{folder}/features")
        saved = spark.read.parquet(f"{folder}/features")
        saved.orderBy("user_id").show(truncate=False)
        saved.select("sessions", "gap").summary("count", "min", "50%", "max").show()
    spark.stop()


if __name__ == "__main__":
    main()
