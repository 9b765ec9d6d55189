"""run_queries.py SCRIPT TABLES ANSWERS QUERY...: runs a script and queries on a local Spark."""

import json
import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession  # type: ignore[import]


def main():
    script, tables, answers, *queries = sys.argv[1:]
    # conda puts Java beside this Python.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    spark = (SparkSession.builder.master("local[2]")
             .config("spark.driver.host", "127.0.0.1")
             .config("spark.driver.bindAddress", "127.0.0.1")
             .config("spark.ui.enabled", "false")
             .config("spark.sql.shuffle.partitions", "2")
             .config("spark.passtrace.tables", tables)
             .getOrCreate())
    for statement in Path(script).read_text().split(";\n")[:-1]:
        spark.sql(statement)
    rows = [[row.asDict() for row in spark.sql(query).collect()] for query in queries]
    Path(answers).write_text(json.dumps(rows, default=str))
    spark.stop()


if __name__ == "__main__":
    main()
