"""Runs the compiler on the executors of Apache Spark, which schedules, shuffles and recovers.

In the driver, `classic` and `connect` hook PySpark, and grouped calls are rewritten. A
`shipment` carries functions to Spark's workers, where `takeover` and `whole_groups` run them.
"""
