"""Pictures: where they are found, when they are needed, and what is refused."""

import base64
import json
import tracemalloc

import pytest

from tests.problems.saving import jsonl, load, parquet, refusal, write, zipped
from tests.support.pictures import drawn, image
from tripos.problems import Selection, limits, load_grade_items, load_source, load_upload
from tripos.schema.errors import InputError

ONE, TWO = image(1), image(2)


def row(n=1, **cells):
    return {"id": n, "question": "Which?\n<image1>", "answer": n, **cells}


def read(path, **options):
    return load_source(str(path), **options).problems


def refused(path, **options):
    with pytest.raises(InputError) as caught:
        read(path, **options)
    return str(caught.value)


@pytest.mark.parametrize("path", ["images/1.png", "../images/1.png", "beside.png", r"images\1.png"])
def test_a_path_is_from_the_files_folder_or_the_one_above(tmp_path, path):
    files = {"data/test.jsonl": jsonl([row(image=path)]), "outputs/a.jsonl": "{}"}
    files |= {"images/1.png": ONE.data, "data/beside.png": ONE.data}
    folder = write(tmp_path / "set", files)
    archive = write(tmp_path, {"set.zip": zipped(files)}) / "set.zip"
    for source in (folder / "data/test.jsonl", folder / "data", folder, archive):
        assert read(source)[0].images == [ONE], source
    assert load_upload("set.zip", archive.read_bytes()).problems[0].images == [ONE]


@pytest.mark.parametrize(
    ("content", "images"),
    [
        (jsonl([row(images=[ONE.url, TWO.url])]), [ONE, TWO]),
        (jsonl([row(image_10=TWO.url, image_2=ONE.url, image_3=None)]), [ONE, TWO]),
        (f"question,answer,image\n?,1,{base64.b64encode(ONE.data).decode()}\n", [ONE]),
        (parquet([row(image="1.jpg", decoded_image={"bytes": ONE.data, "path": "1.jpg"})]), [ONE]),
        (parquet([{"problem_idx": 1, "image": {"bytes": ONE.data}, "answer": "C"}]), [ONE]),
        (
            jsonl(
                [
                    row(
                        question=[
                            {
                                "role": "user",
                                "content": [
                                    {"type": "image_url", "image_url": {"url": ONE.url}},
                                    {"type": "text", "text": "Which?"},
                                ],
                            }
                        ]
                    )
                ]
            ),
            [ONE],
        ),
    ],
    ids=["a list", "numbered", "bare base64", "the hub's", "Kangaroo", "a chat"],
)
def test_a_row_may_hold_its_pictures(content, images):
    [problem] = load(content)
    assert (problem["images"], problem.get("metadata")) == ([each.url for each in images], None)


def test_in_a_kangaroo_folder_the_picture_is_the_whole_problem(tmp_path):
    files = {"answers.csv": "id,answer\n1,C\n2,C\n", "problems/1.png": ONE.data}
    problems = read(write(tmp_path, files | {"problems/2.png": TWO.data}))
    assert [(p.problem, p.images, p.answer, p.answer_kind) for p in problems] == [
        ("", [each], "C", "choice") for each in (ONE, TWO)
    ]


OLYMPIAD = {"id": 1, "final_answer": ["2.5"], "is_multiple_answer": False, "unit": "cm"}
OLYMPIAD |= {"answer_type": "Numerical", "error": "1e-1", "context": None}


def test_olympiadbench_shows_the_problems_figures_and_not_the_solutions(tmp_path):
    asked = OLYMPIAD | {"question": "See <img_71>.", "solution": ["So <img_70>.", "Or so."]}
    files = {"data/OE_MM.json": json.dumps([asked]), "images/img_71.jpg": ONE.data}
    [on_disk] = read(write(tmp_path, files) / "data/OE_MM.json")
    held = {"image_1": {"bytes": ONE.data}, "image_2": {"bytes": TWO.data}}
    held |= {"question": "See <image_1>.", "solution": ["So <image_2>."]}
    [on_hub] = load_upload("a", parquet([OLYMPIAD | held])).problems
    for problem in (on_disk, on_hub):
        assert (problem.images, problem.answer, problem.answer_kind) == ([ONE], "2.5", "expression")
        assert (problem.absolute_tolerance, problem.answer_unit) == (0.1, "cm")


def test_mathvista_declares_precision_and_unit_and_gives_an_option_by_its_text():
    shared = {"question": "How far?", "image": ONE.url, "metadata": {"context": "a bar chart"}}
    free = {"question_type": "free_form", "answer_type": "float", "precision": 1, "unit": "m"}
    choice = {"question_type": "multi_choice", "answer_type": "text", "choices": ["2", "1", "3"]}
    rows = {"1": shared | free | {"pid": "1", "answer": "1.2", "choices": None}}
    rows["2"] = shared | choice | {"pid": "2", "answer": "1"}
    source = load_upload("testmini.json", json.dumps(rows).encode())
    first, second = source.problems
    assert first.problem.endswith("in units of m.\nRound it to 1 decimal place.")
    assert (first.answer_kind, first.decimal_places, first.answer_unit) == ("number", 1, "m")
    assert (second.answer, second.answer_kind, source.doubts) == ("B", "choice", [])
    assert second.problem.endswith("(A) 2\n(B) 1\n(C) 3")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("gone.png", "gone.png: the picture is not in the file's folder"),
        ("text.png", "text.png: the picture is none of PNG"),
        ("cut.png", "cut.png: the picture is damaged"),
        ("../other.png", "leads out of the data set's folder"),
        ("images/../../other.png", "leads out of the data set's folder"),
        ("{above}/other.png", "leads out of the data set's folder"),
        ("link.png", "leads out of the data set's folder"),
        ("http://127.0.0.1:9/1.png", "Tripos fetches none"),
        ("data:image/png;base64,*", "not valid base64"),
        (None, "marks the place of a picture"),
    ],
)
def test_a_picture_that_cannot_be_had_refuses_its_row(tmp_path, given, cause):
    rows = [row(1, image="1.png"), row(2, image=given and given.format(above=tmp_path))]
    files = {"a.jsonl": jsonl(rows), "1.png": ONE.data, "text.png": "Hi", "cut.png": TWO.data[:-30]}
    file = write(tmp_path / "set", files) / "a.jsonl"
    file.with_name("link.png").symlink_to(write(tmp_path, {"other.png": TWO.data}) / "other.png")
    message = refused(file)
    assert "a.jsonl, line 2: " in message
    assert cause in message
    assert "--no-images" in message
    assert [problem.id for problem in read(file, skip_bad=True)] == ["1"]
    without = read(file, settings={"no_images": True})
    assert [(p.images, p.metadata) for p in without] == [([], {"images_left_out": 1})] * 2


def test_an_upload_reads_no_file_of_the_servers(tmp_path):
    path = str(write(tmp_path, {"1.png": ONE.data}) / "1.png")
    assert "upload a zip" in refusal(jsonl([row(image=path)]))
    assert "leads out" in refusal(zipped({"a.jsonl": jsonl([row(image=path)])}))


def test_recorded_responses_need_their_pictures_only_for_a_judge_model(tmp_path):
    rows = [row(n, image=f"{n}.png", response="1") for n in (1, 2)]
    file = write(tmp_path, {"a.jsonl": jsonl(rows), "1.png": ONE.data}) / "a.jsonl"
    assert [p.images for p in read(file, settings={"solver": "recorded"})] == [[ONE], []]
    assert "line 2" in refused(file, settings={"solver": "recorded", "judge": "llm"})
    assert "line 2" in refused(file)
    items = load_grade_items(str(file))
    assert [(item.images, item.answer) for item in items] == [([], "1"), ([], "2")]
    items = load_grade_items(str(file), settings={"judge_model": "m"})
    assert [(item.images, bool(item.error)) for item in items] == [([ONE], False), ([], True)]


def test_only_the_chosen_problems_pictures_are_opened(tmp_path):
    file = write(tmp_path, {"a.jsonl": jsonl(row(n, image=f"{n}.png") for n in range(20))})
    file /= "a.jsonl"
    sample = Selection(subsample=3, seed=5)
    texts = load_source(str(file), settings={"no_images": True}).problems
    wanted = sorted(texts, key=lambda problem: sample.rank(problem.id))[:3]
    write(tmp_path, {f"{problem.id}.png": ONE.data for problem in wanted})
    source = load_source(str(file), selection=sample)
    assert {problem.id for problem in source.problems} == {problem.id for problem in wanted}
    assert source.completed({"subsample": 3}) == {"subsample": 3}
    assert len(read(file, selection=Selection(ids=[wanted[0].id]))) == 1
    assert len(read(file, selection=Selection(subsample=2), skip_bad=True)) == 2


def test_a_picture_does_not_stand_in_for_a_question_in_a_column_of_no_known_name():
    text = jsonl([{"Frage": "Wie viele?", "answer": 1, "image": ONE.url}])
    assert "--field problem=NAME" in refusal(text)


def test_a_worked_example_cannot_lose_its_picture():
    with pytest.raises(InputError, match="a shot cannot have pictures"):
        load_upload("a", jsonl([row(image=ONE.url)]).encode()).as_shots()


def test_rows_that_differ_only_in_their_pictures_are_not_repeats():
    rows = [{"problem": "Which?", "answer": 1, "image": each.url} for each in (ONE, TWO)]
    assert len(load(jsonl(rows))) == 2


def test_the_limits_refuse_before_memory_is_filled(tmp_path, monkeypatch):
    file = write(tmp_path, {"a.jsonl": jsonl([row(image="vast.png")])}) / "a.jsonl"
    with file.with_name("vast.png").open("wb") as vast:
        vast.truncate(2**32)
    tracemalloc.start()
    try:
        assert "over the limit of 20 MiB" in refused(file)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
    held = parquet([row(image={"bytes": bytes(21 * 2**20)})], compression="zstd")
    assert "over the limit of 20 MiB" in refused(write(tmp_path, {"b": held}) / "b")
    assert "more than 32 pictures" in refusal(jsonl([row(images=[ONE.url] * 33)]))
    monkeypatch.setattr(limits, "MAX_PICTURES_BYTES", len(ONE.data))
    write(tmp_path, {"a.jsonl": jsonl([row(images=[ONE.url, TWO.url])]), "2.png": drawn()})
    assert "the pictures are over the limit" in refused(file)
