-- The queries of features.py, in Spark's SQL. Each has a name, and gives one row. DuckDB runs
-- sqlglot's translation, or what follows "-- on DuckDB".

-- group_text_key
SELECT count(*), sum(total * total) FROM (SELECT sum(qty) AS total FROM events GROUP BY sku);
-- group_skewed
SELECT count(*), sum(top), sum(mean) FROM (SELECT max(qty) AS top, avg(amount) AS mean FROM events GROUP BY user);
-- group_three_keys
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM events GROUP BY city, qty, to_date(ts));
-- group_text_values
SELECT max(low), min(high) FROM (SELECT min(url) AS low, max(sku) AS high FROM events GROUP BY user);
-- group_decimals
SELECT max(total), min(total) FROM (SELECT sum(price * qty) AS total FROM events GROUP BY city);
-- group_moments
SELECT sum(a), sum(b) FROM (SELECT stddev(amount) AS a, corr(amount, id) AS b FROM events GROUP BY qty);
-- group_median
SELECT sum(middle) FROM (SELECT median(amount) AS middle FROM events GROUP BY city);
-- group_max_by
SELECT max(last), sum(length(last)) FROM (SELECT max_by(url, id) AS last FROM events GROUP BY user);
-- group_collect_set
SELECT sum(size(seen)) FROM (SELECT collect_set(sku) AS seen FROM events GROUP BY user)
-- on DuckDB
SELECT sum(len(seen)) FROM (SELECT list(DISTINCT sku) AS seen FROM events GROUP BY user);
-- rollup
SELECT count(*), sum(total) FROM (SELECT sum(amount) AS total FROM events GROUP BY ROLLUP (city, qty));
-- pivot
SELECT sum(a), sum(b), sum(c), sum(d) FROM (SELECT user, qty, amount FROM events)
PIVOT (sum(amount) FOR qty IN (1 AS a, 2 AS b, 3 AS c, 4 AS d));
-- median
SELECT median(amount) FROM events;
-- count_distinct
SELECT count(DISTINCT user) FROM events;
-- count_distinct_many
SELECT sum(a), sum(b) FROM (SELECT count(DISTINCT user) AS a, count(DISTINCT sku) AS b FROM events GROUP BY city);
-- distinct_rows
SELECT count(*) FROM (SELECT DISTINCT user, city, url FROM events);
-- except
SELECT count(*) FROM (SELECT sku FROM events WHERE qty < 5 EXCEPT SELECT sku FROM events WHERE qty > 7);
-- join_text_key
SELECT sum(amount / n) FROM events JOIN (SELECT sku, count(*) AS n FROM events GROUP BY sku) USING (sku);
-- join_skewed
SELECT count(b.url), max(b.url) FROM events a LEFT JOIN events b ON a.user = b.id;
-- join_full
SELECT count(a.id), count(b.id), count(*) FROM events a FULL JOIN events b ON a.id = b.id * 2;
-- join_range
SELECT count(*), sum(low) FROM events JOIN (SELECT id * 5 AS low FROM events WHERE id < 100)
ON amount >= low AND amount < low + 5;
-- not_in
SELECT count(*) FROM events WHERE id NOT IN (SELECT user FROM events);
-- top_rows
SELECT sum(id), max(url) FROM (SELECT * FROM events ORDER BY sku, id LIMIT 100);
-- window_latest
SELECT sum(id) FROM (SELECT id, row_number() OVER (PARTITION BY sku ORDER BY ts DESC, id) AS nth FROM events) WHERE nth = 1;
-- window_skewed
SELECT sum(abs(step)) FROM (SELECT amount - lag(amount) OVER (PARTITION BY user ORDER BY id) AS step FROM events);
-- window_sliding
SELECT sum(top), sum(mean) FROM (
  SELECT max(amount) OVER w AS top, avg(amount) OVER w AS mean FROM events
  WINDOW w AS (PARTITION BY city ORDER BY id ROWS BETWEEN 500 PRECEDING AND CURRENT ROW));
-- window_range
SELECT sum(near) FROM (
  SELECT sum(qty) OVER (PARTITION BY city ORDER BY id RANGE BETWEEN 9000 PRECEDING AND 9000 FOLLOWING) AS near FROM events);
-- window_whole_table
SELECT sum(place * qty) FROM (SELECT qty, dense_rank() OVER (ORDER BY url) AS place FROM events);
-- window_share
SELECT sum(share * qty) FROM (SELECT qty, amount / sum(amount) OVER (PARTITION BY city) AS share FROM events);
-- text_search
SELECT count(*) FROM events WHERE url LIKE '%/7%ref=1_' OR lower(city) IN ('town 3', 'town 5');
-- text_edit
SELECT max(concat_ws('-', upper(city), lpad(sku, 16, '0'), replace(substr(url, 9), '/', ' '))) FROM events;
-- text_regex
SELECT sum(length(regexp_extract(url, '/item/([0-9]+)', 1))), max(regexp_replace(sku, '[0-4]', '')) FROM events;
-- text_split
SELECT max(split(url, '/')[4]) FROM events;
-- text_digest
SELECT max(md5(url)), max(sha2(sku, 256)) FROM events;
-- text_distance
SELECT sum(levenshtein(sku, 'SKU-12345')) FROM events;
-- casts
SELECT sum(CAST(CAST(amount AS STRING) AS DOUBLE)), max(CAST(CAST(price AS STRING) AS DECIMAL(9, 2))) FROM events;
-- time_parts
SELECT sum(year(ts) + hour(ts) + weekofyear(ts)), count(DISTINCT date_trunc('month', ts)) FROM events;
-- time_text
SELECT sum(minute(to_timestamp(date_format(ts, 'dd/MM/yyyy HH:mm'), 'dd/MM/yyyy HH:mm'))) FROM events;
-- conditions
SELECT sum(CASE WHEN amount IS NULL THEN 0 WHEN qty > 6 THEN round(amount, 1) WHEN city = 'town 1' THEN -amount ELSE greatest(amount, qty) END) FROM events;
-- json_path
SELECT sum(CAST(get_json_object(payload, '$.cart.items') AS INT)) FROM events;
-- explode
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM (SELECT explode(tags) AS tag FROM events) GROUP BY tag);
-- array_functions
SELECT max(array_join(sort_array(array_distinct(tags)), ',')), count_if(array_contains(tags, 'tag 7')) FROM events;
-- array_lambdas
SELECT sum(size(filter(transform(tags, tag -> length(tag) + qty), n -> n > 9))) FROM events;
-- struct_key
SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM events GROUP BY device);
