"""The names of Spark's types that need no parameter."""

from pyspark.sql import types

TYPES_BY_NAME: dict[str, types.DataType] = {
    name: data_type
    for names, data_type in [
        (["void"], types.NullType()),
        (["boolean"], types.BooleanType()),
        (["tinyint", "byte"], types.ByteType()),
        (["smallint", "short"], types.ShortType()),
        (["int", "integer"], types.IntegerType()),
        (["bigint", "long"], types.LongType()),
        (["float", "real"], types.FloatType()),
        (["double"], types.DoubleType()),
        (["decimal", "dec", "numeric"], types.DecimalType()),
        (["string"], types.StringType()),
        (["binary"], types.BinaryType()),
        (["date"], types.DateType()),
        (["timestamp", "timestamp_ltz"], types.TimestampType()),
        (["timestamp_ntz"], types.TimestampNTZType()),
        (["variant"], types.VariantType()),
        (["interval"], types.CalendarIntervalType()),
    ]
    for name in names
}
