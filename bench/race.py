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

from floor import floor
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
    add("--floor", action="store_true", help="also time the disk and the codecs alone")
    add("--binary", type=Path, help="lakediff to race (default: a release build of this checkout)")
    add("--set", nargs="+", default=[], metavar="OPTION=VALUE", help="as in --set memory=1G")
    add("--versus", nargs="+", metavar="OPTION=VALUE", help="race that instead of the peers")
    return parser.parse_args()


def build(interfaces: Sequence[str] = (), has_floor: bool = False) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--bins"]
    command += ["--examples"] * (has_floor or "rust" in interfaces)
    subprocess.run(command, cwd=ROOT, check=True)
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


def above_floor(ours: Run, binary: Path, workload: Workload, data: Path, rounds: int) -> str:
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        times = [floor(binary, workload.job, Place(data, Path(scratch))) for _ in range(rounds)]
    least = min(filter(None, times), default=None)
    return f"{duration(least)}, {ours.seconds / least - 1:+.0%}" if least else "–"


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.0f} ms"


def cell(run: Run | None) -> str:
    return f"{duration(run.seconds)}, {run.peak_bytes / 1e6:,.0f} MB" if run else "–"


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
    binary = (arguments.binary or build(arguments.also, arguments.floor)).resolve()
    given = options(arguments.set)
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
    heading += ["floor"] * arguments.floor
    print_row(heading)
    print_row(["---"] * len(heading))
    for workload in workloads:
        best = race(workload, tools, data, arguments.runs)
        cells = [cell(best.get(tool.name)) for tool in tools]
        theirs = [best[rival.name] for rival in rivals if rival.name in best]
        target = 0 if arguments.versus else workload.target
        cells.append(ratio(best[ours[0].name], theirs, target))
        if arguments.floor:
            cells.append(above_floor(best[ours[0].name], binary, workload, data, arguments.runs))
        print_row([workload.title, *cells])


if __name__ == "__main__":
    main()
