"""Races the Python package against its peers, on Polars frames."""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path

import datacompy
import diffly
import polars
from data import Data
from jobs import IGNORED, KEY
from race import ROOT, print_row

import lakediff

# The rows that changed, those that only the left side has, and those that only the right has.
Answer = tuple[int, int, int]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/python", description=__doc__)
    add = parser.add_argument
    add("--scale", type=float, default=1, help="TPC-H scale; 1 is 6 million rows (default: 1)")
    add("--runs", type=int, default=5, help="runs of lakediff; the best counts (default: 5)")
    add("--peer-runs", type=int, default=2, help="runs of each peer (default: 2)")
    add("--cache", type=Path, default=ROOT / "target/bench", help="where to keep the data")
    return parser.parse_args()


def timed(contender: Callable[[], Answer]) -> tuple[float, Answer]:
    start = time.perf_counter()
    answer = contender()
    return time.perf_counter() - start, answer


def on_frames(data: Data, runs: int, peer_runs: int) -> None:
    names = ("left.parquet", "shuffled.parquet")
    left, right = (polars.read_parquet(data.path(name)).drop(IGNORED) for name in names)

    def with_diffly() -> Answer:
        found = diffly.compare_frames(left, right, primary_key=[*KEY], abs_tol=0, rel_tol=0)
        found.fraction_same()
        only = found.num_rows_left_only(), found.num_rows_right_only()
        return found.num_rows_joined_unequal(), *only

    def with_datacompy() -> Answer:
        found = datacompy.PolarsCompare(left, right, join_columns=[*KEY])
        changed = len(found.intersect_rows) - found.count_matching_rows()
        return changed, len(found.df1_unq_rows), len(found.df2_unq_rows)

    def with_lakediff() -> Answer:
        rows = lakediff.diff(left, right, key=KEY).rows
        return rows["changed"], rows["left_only"], rows["right_only"]

    ours, expected = min(timed(with_lakediff) for _ in range(runs))
    print_row(["Polars frames, shuffled, key", "time", "against lakediff"])
    print_row(["---"] * 3)
    print_row(["lakediff", f"{ours:.2f} s", ""])
    for name, peer in (("diffly", with_diffly), ("datacompy", with_datacompy)):
        seconds, answer = min(timed(peer) for _ in range(peer_runs))
        if answer != expected:
            sys.exit(f"{name} answers {answer}, and lakediff {expected}")
        print_row([name, f"{seconds:.1f} s", f"{seconds / ours:.1f}x"])


def main() -> None:
    arguments = parse_arguments()
    data = Data((arguments.cache / f"scale-{arguments.scale:g}").resolve(), arguments.scale)
    on_frames(data, arguments.runs, arguments.peer_runs)


if __name__ == "__main__":
    main()
