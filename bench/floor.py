"""What a job costs in the disk and the codecs alone. `examples/floor.rs` does that much."""

from pathlib import Path

from jobs import Diff, Load, Place
from process import measure


def floor(binary: Path, job: Diff | Load, place: Place) -> float | None:
    """The seconds, unless the job writes anything but the Parquet pages that it reads."""
    if isinstance(job, Diff):
        arguments = None if job.writes else [place.data / name for name in job.files]
    elif job.source.endswith(".parquet") and job.stored_as == "parquet":
        copied = job.files if job.is_keyed else [job.source]
        arguments = [*(place.data / name for name in copied), Path("--copy"), place.target]
    else:
        arguments = None
    program = binary.parent / "examples/floor"
    return measure([program, *arguments], place.scratch).seconds if arguments else None
