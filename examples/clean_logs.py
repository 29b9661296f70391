"""Cleans web server logs: parses them, sets bad lines aside, and reports on traffic and errors.

scripts/run examples/clean_logs.py [--lines N]
"""

import argparse
import gzip
import ipaddress
import json
import logging
import random
import re
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlparse

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import MapType, StringType

log = logging.getLogger("clean_logs")
LINE = r'^(\S+) \S+ (\S+) \[([^\]]+)\] "(\w+) (\S+) [^"]*" (\d{3}) (\S+) "([^"]*)" (\{.*\})$'
FIELDS = ["ip", "user", "time", "method", "url", "status", "bytes", "agent", "extra"]
AGENTS = ["Mozilla/5.0 Chrome/120.0 Safari/537", "Mozilla/5.0 Firefox/121.0", "Googlebot/2.1", "-"]
URLS = ["/", "/item/{}", "/Item/{}/", "/search?q=caf%C3%A9+{}&utm_source=mail", "/cart?id={}&id=2"]


def write_logs(folder, lines):
    rng = random.Random(1)
    for host, opener, suffix in [("web1", open, "log"), ("web2", gzip.open, "log.gz")]:
        with opener(folder / f"{host}.{suffix}", "wt", encoding="utf-8") as file:
            for _ in range(lines // 2):
                when = datetime(2024, 3, 9, 20) + timedelta(seconds=rng.randrange(40_000))
                ip = rng.choice(["10.0.0.{}", "81.2.69.{}", "2a02:ec0::{}", "999.1.1.{}"])
                extra = {"ms": rng.choice([rng.randrange(900), "slow"]), "tags": ["a", "b"]}
                line = (
                    f"{ip.format(rng.randrange(9))} - {rng.choice(['-', 'Ann@x.org', 'bo@y.com'])} "
                    f"[{when:%d/%b/%Y:%H:%M:%S} {rng.choice(['+0000', '-0500'])}] "
                    f'"GET {rng.choice(URLS).format(rng.randrange(50))} HTTP/1.1" '
                    f"{rng.choice([200] * 7 + [304, 404, 500])} {rng.choice(['-', 512, 20480])} "
                    f'"{rng.choice(AGENTS)}" {json.dumps(extra)}\n'
                )
                file.write(rng.choices([line, line * 2, line[:40] + "\n", "\n"], [90, 5, 3, 2])[0])


@F.udf(StringType())
def route(url):
    path = unquote(urlparse(url).path).lower().rstrip("/")
    return re.sub(r"/\d+", "/:id", path) or "/"


@F.udf(MapType(StringType(), StringType()))
def query_parameters(url):
    return {name: values[0] for name, values in parse_qs(urlparse(url).query).items()}


def browser(agent):
    found = re.search(r"(Chrome|Firefox|\w*bot)/(\d+)", agent)
    return f"{found.group(1)} {found.group(2)}" if found else "other"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=4000)
    lines = parser.parse_args().lines
    logging.basicConfig(level=logging.INFO)
    spark = SparkSession.builder.appName("clean-logs").getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    spark.udf.register("browser", browser)
    bad_addresses = spark.sparkContext.accumulator(0)

    @F.udf("string")
    def network(ip):
        try:
            return "internal" if ipaddress.ip_address(ip).is_private else "public"
        except ValueError:
            bad_addresses.add(1)
            return None

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_logs(folder, lines)
        raw = spark.read.text(f"{folder}/*.log*").select("value", "_metadata.file_name")
        raw = raw.where(F.trim("value") != "")
        raw.where(~F.col("value").rlike(LINE)).write.json(f"{folder}/rejected", compression="gzip")
        requests = (
            raw.where(F.col("value").rlike(LINE))
            .dropDuplicates()
            .select(
                F.substring_index("file_name", ".", 1).alias("host"),
                *[F.regexp_extract("value", LINE, i).alias(f) for i, f in enumerate(FIELDS, 1)],
            )
            .replace("-", None, ["user", "bytes"])
            .withColumn("time", F.to_timestamp("time", "dd/MMM/yyyy:HH:mm:ss Z"))
            .withColumns({"status": F.col("status").cast("int"), "day": F.to_date("time")})
            .withColumn("bytes", F.coalesce(F.col("bytes").cast("long"), F.lit(0)))
            .withColumn("user", F.sha2(F.lower("user"), 256).substr(1, 8))
            .withColumn("ms", F.try_variant_get(F.parse_json("extra"), "$.ms", "int"))
            .withColumns({"route": route("url"), "parameters": query_parameters("url")})
            .withColumn("network", network("ip"))
            .drop("extra", "url")
        )
        requests.write.partitionBy("day").mode("overwrite").parquet(f"{folder}/clean")
        log.info("wrote %s", folder / "clean")
        print("rejected lines:", spark.read.json(f"{folder}/rejected").count())
        print("bad addresses:", bad_addresses.value)

        clean = spark.read.parquet(f"{folder}/clean")
        clean.printSchema()
        clean.createOrReplaceTempView("requests")
        spark.sql("""
            SELECT day, route, count(*) AS hits, count(DISTINCT user) AS users,
                   round(100 * avg(int(status >= 500)), 1) AS error_pct,
                   percentile(ms, 0.95)::decimal(6, 1) AS p95_ms, mode(browser(agent), true) AS top,
                   count(*) FILTER (WHERE parameters['utm_source'] = 'mail') AS from_mail
            FROM requests WHERE network IS NOT NULL GROUP BY ALL ORDER BY ALL
        """).show()
        errors = clean.where("status >= 500").groupBy("host", F.window("time", "2 hours")).count()
        worst = F.row_number().over(Window.partitionBy("host").orderBy(F.desc("count"), "window"))
        errors.withColumn("rank", worst).where("rank <= 2").sort("host", "rank").show(
            truncate=False
        )
        clean.groupBy("host").pivot("status").agg(F.sum("bytes")).orderBy("host").show()
        searches = clean.rdd.flatMap(lambda row: row.parameters.get("q", "").split())
        counts = searches.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b)
        print("top search words:", counts.takeOrdered(3, key=lambda pair: (-pair[1], pair[0])))
    spark.stop()


if __name__ == "__main__":
    main()
