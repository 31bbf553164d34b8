import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.api.deployment import Deployment
from tripos.runtime.settings import Settings
from tripos.schema.answer_key import AnswerKey


def test_a_stored_sentence_of_alternatives_becomes_a_list(tmp_path):
    file = shutil.copy(Path(__file__).parent / "0.2.0" / "tripos.db", tmp_path)
    sentence = r"Either is accepted: \boxed{\frac{1}{2}} or \boxed{\{x\} \text{ or } y}"
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE problems SET reference = ? WHERE position = 0", [sentence])

    with Deployment(Settings(home=tmp_path), slots=0) as api:
        api.get("/v1/runs/solved")
    with closing(sqlite3.connect(file)) as db:
        rows = db.execute("SELECT position, reference, answer_key FROM problems").fetchall()
    assert rows
    for position, reference, stored in rows:
        key = AnswerKey.model_validate_json(stored)
        assert key.reference == reference
        assert key.any_of == (None if position else [r"\frac{1}{2}", r"\{x\} \text{ or } y"])
