"""The example that scores each checkpoint, and the events that TensorBoard would read."""

import runpy
import struct
from pathlib import Path

import tripos.local
from tests.support.scripted_model import ScriptedModel, adds_up
from tests.support.terminal import sums, write_rows

EXAMPLE = Path(__file__).parents[2] / "examples" / "training_loop.py"


def scalars(file):
    """A record is its length, the length's checksum, an event, and the event's checksum."""
    from tensorboardX.proto.event_pb2 import Event  # It imports torch, if that is installed.

    data = file.read_bytes()
    while data:
        [size] = struct.unpack("<Q", data[:8])
        event, data = Event.FromString(data[12 : 12 + size]), data[16 + size :]
        yield from (((value.tag, event.step), value.simple_value) for value in event.summary.value)


def test_each_checkpoint_is_a_run_and_a_point_of_each_curve(tmp_path, monkeypatch):
    def checkpoint(call):
        """It has learnt the problems below its step."""
        knows = int(call.problem.split()[2]) < int(Path("served").read_text())
        return adds_up(call) if knows else r"\boxed{0}"

    monkeypatch.chdir(tmp_path)
    write_rows("sums.jsonl", sums(4))
    train = "sh -c 'echo $0 > served'"
    monkeypatch.setattr("sys.argv", ["", "sums.jsonl", "--train", train, "--steps", "1", "3"])
    with ScriptedModel(checkpoint) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.url)
        runpy.run_path(str(EXAMPLE), run_name="__main__")

    [events] = Path("tensorboard").iterdir()
    logged = dict(scalars(events))
    assert [logged["sums/accuracy", step] for step in (1, 3)] == [0.25, 0.75]
    assert [logged["sums/subject/Geometry", step] for step in (1, 3)] == [0, 0.5]
    assert logged["sums/accuracy_low", 3] < 0.75 < logged["sums/accuracy_high", 3]
    assert (logged["sums/pass_at_4", 3], logged["sums/counts/failed", 3]) == (0.75, 0)
    with tripos.local.connect() as client:
        records = client.table(tags=["step"]).records()
    assert [(cell["benchmark"], cell["score"]) for cell in records] == [
        ("sums", 0.25),
        ("sums", 0.75),
    ]
