"""Races lakediff against its peers, checks that the answers agree, and prints a table."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from interfaces import INTERFACES, Command, Lakediff
from jobs import Diff, Place, Suite
from peers import PEERS, Peer, loaded
from process import BENCH, Failed, Run
from workloads import OTHERS, WORKLOADS, Workload

ROOT = BENCH.parent

Tool = Lakediff | Peer


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    names = [workload.name for workload in WORKLOADS + OTHERS]
    usual = names[: len(WORKLOADS)]
    peers = [peer.name.lower() for peer in PEERS]
    add("--only", nargs="+", choices=names, default=usual, metavar="NAME", help=", ".join(names))
    add("--all", dest="only", action="store_const", const=names, help="every workload")
    add("--peers", nargs="*", choices=peers, default=peers, help="default: all")
    add("--scale", type=float, default=1, help="TPC-H scale; 1 is 6 million rows (default: 1)")
    add("--runs", type=int, default=5, help="runs of each tool; the best counts (default: 5)")
    add("--cache", type=Path, default=ROOT / "target/bench", help="where to keep the data")
    add("--also", nargs="+", choices=INTERFACES, default=[], help="time these interfaces too")
    add("--binary", type=Path, help="lakediff to race (default: a release build of this checkout)")
    add("--set", nargs="+", default=[], metavar="OPTION=VALUE", help="as in --set memory=1G")
    add("--versus", nargs="+", metavar="OPTION=VALUE", help="race that instead of the peers")
    return parser.parse_args()


def build(interfaces: Sequence[str] = ()) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bins"]
    subprocess.run(command + ["--example=embed"] * ("rust" in interfaces), cwd=ROOT, check=True)
    if "python" in interfaces:
        install = ["-m", "pip", "install", "--quiet", "--force-reinstall", "--no-deps", "."]
        subprocess.run([sys.executable, *install], cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/lakediff"


def options(assignments: Sequence[str]) -> dict[str, object]:
    """An option with no value is a switch."""
    pairs = (assignment.partition("=") for assignment in assignments)
    return {name.replace("-", "_"): value or True for name, _, value in pairs}


def run_once(tool: Tool, workload: Workload, data: Path) -> Run | None:
    """The output of the run is its answer."""
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        job, place = workload.job, Place(data, Path(scratch))
        if isinstance(job, Suite) and not isinstance(tool, Lakediff):
            return None
        if isinstance(job, Diff):
            return tool.diff(job, place)
        if job.existing and (isinstance(tool, Lakediff) or job.mode == "append"):
            shutil.copytree(data / job.existing, place.target, copy_function=os.link)
        run = tool.load(job, place)
        return run and replace(run, output=loaded(job, place))


def race(workload: Workload, tools: Sequence[Tool], data: Path, rounds: int) -> dict[str, Run]:
    """Each tool's best time and highest peak. Tools take turns, so that noise meets them all."""
    runs: dict[str, list[Run]] = {}
    for _ in range(rounds):
        for tool in tools:
            try:
                run = run_once(tool, workload, data)
            except Failed as failure:
                sys.exit(f"{workload.name}: {tool.name} failed with {failure}")
            if run:
                runs.setdefault(tool.name, []).append(run)
    answers = {(name, tuple(map(int, run.output))) for name in runs for run in runs[name]}
    if len({answer for _, answer in answers}) > 1:
        sys.exit(f"{workload.name}: the answers disagree: {sorted(answers)}")
    return {
        name: Run(min(run.seconds for run in its), max(run.peak_bytes for run in its), None)
        for name, its in runs.items()
    }


def cell(run: Run | None) -> str:
    if run is None:
        return "–"
    time = f"{run.seconds:.2f} s" if run.seconds >= 0.1 else f"{run.seconds * 1000:.0f} ms"
    return f"{time}, {run.peak_bytes / 1e6:,.0f} MB"


def ratio(ours: Run, rivals: Sequence[Run], target: float) -> str:
    if not rivals:
        return "–"
    times = min(rival.seconds for rival in rivals) / ours.seconds
    return f"**{times:.2f}x**" + (f", short of {target:g}x" if times < target else "")


def print_row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    arguments = parse_arguments()
    workloads = [workload for workload in WORKLOADS + OTHERS if workload.name in arguments.only]
    binary, given = (arguments.binary or build(arguments.also)).resolve(), options(arguments.set)
    ours = [Command(binary, given), *(INTERFACES[name](binary, given) for name in arguments.also)]
    rivals: list[Tool] = [peer for peer in PEERS if peer.name.lower() in arguments.peers]
    if arguments.versus:
        rivals = [Command(binary, options(arguments.versus), " ".join(arguments.versus))]
    tools = [*ours, *rivals]
    data = (arguments.cache / f"scale-{arguments.scale:g}").resolve()
    files = [name for workload in workloads for name in workload.job.files]
    make = [sys.executable, str(BENCH / "data.py"), str(data), str(arguments.scale), *files]
    subprocess.run(make, check=True)

    heading = ["workload", *(tool.name for tool in tools), "against the fastest"]
    print_row(heading)
    print_row(["---"] * len(heading))
    for workload in workloads:
        best = race(workload, tools, data, arguments.runs)
        cells = [cell(best.get(tool.name)) for tool in tools]
        theirs = [best[rival.name] for rival in rivals if rival.name in best]
        target = 0 if arguments.versus else workload.target
        print_row([workload.title, *cells, ratio(best[ours[0].name], theirs, target)])


if __name__ == "__main__":
    main()
