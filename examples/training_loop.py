"""Score each checkpoint of a training run, and log the scores to TensorBoard.

    python examples/training_loop.py gsm8k_test.jsonl --train ./train_until.sh --steps 100 200 300

`./train_until.sh STEP` is yours. It trains up to that step, and returns once the server at
OPENAI_BASE_URL serves the new weights as `policy`. A trainer in Python calls `log_scores` itself.
It needs `pip install tensorboardX`, or PyTorch's own `SummaryWriter`.
"""

import argparse
import shlex
import subprocess

from tensorboardX import SummaryWriter

import tripos.local
from tripos.client import Client


def log_scores(client: Client, writer: SummaryWriter, source: str, step: int) -> None:
    # The tag makes each checkpoint a run of its own, and `tripos table --tag step` lists them.
    summary = client.run(source, model="policy", solver="direct", repeat=4, tags={"step": step})
    if summary.status != "finished":
        raise RuntimeError(f"Step {step} could not be scored. {summary.message or ''}")
    for name, value in summary.metrics().items():
        writer.add_scalar(f"{summary.source}/{name}", value, step)
    writer.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description="Score each checkpoint of a training run.")
    parser.add_argument("source", help="a file of problems, or a benchmark's name")
    parser.add_argument("--train", required=True, help="a command, which is given the step")
    parser.add_argument("--steps", required=True, type=int, nargs="+")
    parser.add_argument("--logdir", default="tensorboard")
    arguments = parser.parse_args()

    with tripos.local.connect() as client, SummaryWriter(arguments.logdir) as writer:
        for step in arguments.steps:
            subprocess.run([*shlex.split(arguments.train), str(step)], check=True)
            log_scores(client, writer, arguments.source, step)


if __name__ == "__main__":
    main()
