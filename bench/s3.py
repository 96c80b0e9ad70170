"""Times the ORC workload on a local MinIO, through a proxy that delays each request."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from data import Data
from harness import NO_CLOUD
from jobs import IGNORED
from process import measure
from proxy import Proxy
from race import ROOT, build, print_row
from servers import start_minio

FILES = ("left.orc", "shuffled.orc")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/s3", description=__doc__)
    add = parser.add_argument
    add("--delay", type=float, default=30, help="in milliseconds (default: 30)")
    add("--runs", type=int, default=5, help="runs of each; the best counts (default: 5)")
    add("--cache", type=Path, default=ROOT / "target/bench", help="where to keep the data")
    add("--binary", type=Path, help="lakediff to time (default: a release build of this checkout)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    command = [(arguments.binary or build()).resolve(), "diff", "--json", "-i", IGNORED]
    paths = [Data(arguments.cache.resolve() / "scale-1", 1).path(name) for name in FILES]
    os.environ.update(NO_CLOUD)
    expected = measure([*command, *paths], ROOT).output["rows"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        start_minio(Path(scratch)) as minio,
        Proxy(minio.port) as proxy,
    ):
        # Each side is a directory, so that the listings count too.
        for path in paths:
            minio.put(f"{path.stem}/part-0.orc", path.read_bytes())
        command += [f"s3a://lake/{path.stem}" for path in paths]
        os.environ.update(minio.env, AWS_ENDPOINT_URL=proxy.url)
        results: dict[float, list[tuple[float, int, int]]] = {0: [], arguments.delay: []}
        for _ in range(arguments.runs):
            for delay, runs in results.items():
                proxy.delay, proxy.requests = delay / 1000, []
                run = measure(command, ROOT)
                if run.output["rows"] != expected:
                    sys.exit(f"S3 gave {run.output['rows']}, and the local files {expected}")
                fetched = sum(request.answered for request in proxy.requests)
                runs.append((run.seconds, len(proxy.requests), fetched))

    heading = ["delay", "time", "against no delay", "requests", "downloaded"]
    print_row(heading)
    print_row(["---"] * len(heading))
    for delay, runs in results.items():
        seconds, requests, fetched = min(runs)
        times = [f"{delay:g} ms", f"{seconds:.2f} s", f"{seconds / min(results[0])[0]:.2f}x"]
        print_row([*times, str(requests), f"{fetched / 1e6:.0f} MB"])


if __name__ == "__main__":
    main()
