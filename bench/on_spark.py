"""Races lakediff against `except` on a standalone cluster: two executors of one core each."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from data import Data
from jobs import IGNORED
from pyspark.sql import DataFrame, SparkSession
from race import ROOT, print_row
from standalone import start_cluster

import lakediff.spark

# The rows that only the left side has, and those that only the right has.
Answer = tuple[int, int]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/spark", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=1, help="TPC-H scale; 1 is 6 million rows (default: 1)")
    add("--runs", type=int, default=3, help="runs of each; the best counts (default: 3)")
    add("--cache", type=Path, default=ROOT / "target/bench", help="where to keep the data")
    return parser.parse_args()


def shuffled(spark: SparkSession) -> int:
    """The bytes that the executors have written to shuffles so far."""
    context = spark.sparkContext._jsc.sc()
    context.listenerBus().waitUntilEmpty()
    executors = context.statusStore().executorList(False)
    return sum(executors.apply(at).totalShuffleWrite() for at in range(executors.size()))


def contenders(spark: SparkSession, paths: list[str]) -> dict[str, Callable[[], Answer]]:
    def ours(left: DataFrame | str, right: DataFrame | str) -> Answer:
        rows = lakediff.spark.diff(left, right, ignore=IGNORED).rows
        return rows["left_only"], rows["right_only"]

    def theirs() -> Answer:
        left, right = (spark.read.orc(path).drop(IGNORED) for path in paths)
        return left.subtract(right).count(), right.subtract(left).count()

    return {
        "`except`, both ways": theirs,
        "lakediff, paths": lambda: ours(*paths),
        "lakediff, DataFrames": lambda: ours(*map(spark.read.orc, paths)),
    }


def race(spark: SparkSession, paths: list[str], rounds: int) -> None:
    runs: dict[str, list[tuple[float, int]]] = {}
    answers = set()
    for _ in range(rounds):
        for name, contender in contenders(spark, paths).items():
            before, start = shuffled(spark), time.perf_counter()
            answers.add(contender())
            seconds = time.perf_counter() - start
            runs.setdefault(name, []).append((seconds, shuffled(spark) - before))
            print(f"{name}: {seconds:.1f} s", file=sys.stderr)
    if len(answers) > 1:
        sys.exit(f"the answers disagree: {answers}")
    best = {name: min(its) for name, its in runs.items()}
    slow, much = next(iter(best.values()))
    print_row(["", "time", "against `except`", "shuffled", "share of `except`'s"])
    print_row(["---"] * 5)
    for name, (seconds, size) in best.items():
        times, share = f"{slow / seconds:.1f}x", f"{size / much:.0%}"
        print_row([name, f"{seconds:.1f} s", times, f"{size / 1e6:,.0f} MB", share])


def main() -> None:
    arguments = parse_arguments()
    data = Data((arguments.cache / f"scale-{arguments.scale:g}").resolve(), arguments.scale)
    paths = [str(data.path(name)) for name in ("left.orc", "shuffled.orc")]
    with tempfile.TemporaryDirectory() as scratch, start_cluster(Path(scratch)) as cluster:
        settings = {**cluster.settings, "spark.executor.memory": "3g"}
        with SparkSession.builder.config(map={**settings}).getOrCreate() as spark:
            spark.sparkContext.setLogLevel("ERROR")
            race(spark, paths, arguments.runs)


if __name__ == "__main__":
    main()
