"""Each service's peak memory over a run with pictures, and what goes through Redis.

python -m benchmarks.pictures [--problems N] [--megabytes N] [--repeat N]
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import PIL.Image

from benchmarks.processes import program, scripted_model, write_rows
from tests.support.cluster import open_cluster


def write_problems(folder: Path, count: int, megabytes: float) -> Path:
    """Noise does not compress, so a picture's size follows from its side."""
    side = round((megabytes * 1e6 / count) ** 0.5)
    rows = []
    for n in range(count):
        noise = PIL.Image.frombytes("L", (side, side), os.urandom(side * side))
        noise.save(folder / f"{n}.png", compress_level=0)
        rows.append({"problem": f"What is {n} + 1?", "images": [f"{n}.png"], "answer": n + 1})
    return write_rows(folder / "pictures.jsonl", rows)


def run(file: Path, repeat: int, *flags: str, **env: str) -> float:
    """The peak memory of `tripos run`, in MB."""
    command = [program("tripos"), "run", file.name, "-m", "m", "--solver", "direct", "--json"]
    command += ["--repeat", str(repeat), *flags]
    with tempfile.TemporaryFile() as said:
        child = subprocess.Popen(
            command, cwd=file.parent, env=os.environ | env, stdout=said, stderr=said
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            said.seek(0)
            raise SystemExit(said.read().decode()[-3000:])
    return usage.ru_maxrss * 1024 / 1e6


def peak(pid: int) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=3040)
    parser.add_argument("--megabytes", type=float, default=90, help="of all the pictures")
    parser.add_argument("--repeat", type=int, default=2)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        file = write_problems(folder := Path(name), arguments.problems, arguments.megabytes)
        size = sum(picture.stat().st_size for picture in folder.glob("*.png"))
        print(f"{arguments.problems:,} problems, {size / 1e6:.0f} MB, {arguments.repeat} repeats")
        with scripted_model() as url:
            most = run(file, arguments.repeat, "--base-url", url, OPENAI_API_KEY="none")
        print(f"All in one process: {most:.0f} MB")
        (folder / "cluster").mkdir()
        with open_cluster(folder / "cluster", concurrency=16) as cluster:
            cluster.deploy(1)
            most = run(file, arguments.repeat, "--server", cluster.of("api")[0].url)
            print(f"The client of a server: {most:.0f} MB")
            for role in ("api", "solver", "judge"):
                print(f"The {role}: {peak(cluster.of(role)[0].process.pid):.0f} MB")
            with cluster.redis.client() as connection:
                stats: Any = connection.info("stats")
            for way in ("input", "output"):
                times = stats[f"total_net_{way}_bytes"] / size
                print(f"Redis's {way}, with all jobs and results: {times:.2f} times the pictures")


if __name__ == "__main__":
    main()
