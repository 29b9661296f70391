"""The file that `broadhead run` gives to spark-submit. Its arguments are the job and the job's."""

import sys
from pathlib import Path

import broadhead
from broadhead.job import run_as_main

if __name__ == "__main__":
    job = Path(sys.argv[1])
    if not job.is_absolute():  # it came with --py-files
        job = next(Path(folder, job) for folder in sys.path[1:] if Path(folder, job).is_file())
    broadhead.accelerate()
    run_as_main(job, job.read_bytes(), sys.argv[2:])
