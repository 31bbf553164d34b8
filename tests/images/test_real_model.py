"""A real vision model reads pictures that are drawn here."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.needs import lacking
from tests.support.pictures import drawn
from tests.support.terminal import Process, write_rows

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
FILES = (
    *("config.json", "generation_config.json", "model.safetensors", "chat_template.json"),
    *("processor_config.json", "tokenizer.json", "tokenizer_config.json"),
)


def save_without_splitting(folder):
    """As published, the model cuts a picture into 17 tiles, which takes a CPU a minute."""
    from huggingface_hub import hf_hub_download

    folder.mkdir()
    for name in FILES:
        (folder / name).symlink_to(hf_hub_download(MODEL, name))
    settings = json.loads(Path(hf_hub_download(MODEL, "preprocessor_config.json")).read_text())
    settings["do_image_splitting"] = False
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))


@pytest.mark.model
@pytest.mark.timeout(900)
def test_it_reads_numbers_that_only_the_pictures_hold(tmp_path):
    if not (find_spec("transformers") and find_spec("torch")):
        lacking("transformers and torch", "pip install -e '.[local]'")
    save_without_splitting(tmp_path / "seeing")
    rows = []
    for number, kind in ((42, "png"), (17, "jpeg")):
        (tmp_path / f"{number}.{kind}").write_bytes(drawn(number, kind, (512, 512)))
        question = "What number is in the picture? Reply with only the number."
        rows.append({"problem": question, "images": [f"{number}.{kind}"], "answer": str(number)})
    file = write_rows(tmp_path / "numbers.jsonl", rows)
    flags = ["--solver", "direct", "--prompt", "/dev/null", "--temperature", 0, "--max-tokens", 16]
    with Process(tmp_path, "run", file, "-m", "hf:seeing", *flags, "--json") as process:
        process.popen.wait(800)
        result = process.result()
    assert result.status == 0, result.err
    assert result.json["counts"]["correct"] == 2
