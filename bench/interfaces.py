"""The ways to call lakediff: the command, the Rust library and the Python package."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jobs import AS_OF, HIVE_SCHEMA, IGNORED, KEY, Diff, Load, Place, Suite
from process import BENCH, Run, measure

# By their names in Python.
Options = Mapping[str, object]


@dataclass
class Lakediff(ABC):
    binary: Path
    given: Options
    name: str

    @abstractmethod
    def call(self, verb: str, tables: Sequence[Path], options: Options, place: Place) -> Run:
        """The output is the report."""

    def diff(self, job: Diff, place: Place) -> Run | None:
        is_suite = isinstance(job, Suite)
        if is_suite and not isinstance(self, Command):
            return None
        options = {
            "ignore": IGNORED,
            "key": ",".join(job.key),
            "where": job.where,
            "abs_tol": job.tolerance and "{}={}".format(*job.tolerance),
            "out": job.writes and str(place.target),
            **({"format": "hive", "schema": HIVE_SCHEMA} if job.has(".hive") else {}),
        }
        sides = [place.data / name / ("{table}" if is_suite else "") for name in job.files]
        run = self.call("diff", sides, self._with_given(options), place)
        reports = [table["report"] for table in run.output["tables"]] if is_suite else [run.output]
        kinds = ("changed", "left_only", "right_only")
        return replace(run, output=[sum(it["rows"][kind] for it in reports) for kind in kinds])

    def load(self, job: Load, place: Place) -> Run:
        options = {
            "mode": job.mode,
            "stored_as": job.stored_as,
            "partition_by": job.partition_by,
            "key": job.is_keyed and ",".join(KEY),
            "as_of": job.mode == "history" and AS_OF,
            "dynamic_partition_mode": "nonstrict",
        }
        tables = [place.data / job.source, place.target]
        return self.call("load", tables, self._with_given(options), place)

    def _with_given(self, options: Options) -> Options:
        return {name: value for name, value in {**options, **self.given}.items() if value}


def flags(options: Options) -> Iterator[str]:
    for name, value in options.items():
        yield f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")


@dataclass
class Command(Lakediff):
    name: str = "lakediff"

    def call(self, verb: str, tables: Sequence[Path], options: Options, place: Place) -> Run:
        return measure([self.binary, verb, *tables, *flags(options), "--json"], place.scratch)


@dataclass
class Rust(Lakediff):
    """The library's example program, which has the system's allocator."""

    name: str = "from Rust"

    def call(self, verb: str, tables: Sequence[Path], options: Options, place: Place) -> Run:
        program = self.binary.parent / "examples/embed"
        return measure([program, verb, *tables, *flags(options)], place.scratch)


@dataclass
class Python(Lakediff):
    name: str = "from Python"

    def call(self, verb: str, tables: Sequence[Path], options: Options, place: Place) -> Run:
        command = [sys.executable, BENCH / "call.py", verb, *tables, json.dumps(options)]
        run = measure([str(part) for part in command], place.scratch)
        return replace(run, seconds=run.output["seconds"], output=run.output["report"])


INTERFACES: dict[str, type[Rust | Python]] = {"rust": Rust, "python": Python}
