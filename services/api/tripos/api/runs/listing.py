"""Finds attempts, and puts each together with its problem, transcript and earlier verdicts."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

import sqlalchemy as sa

from tripos.api.db import derived
from tripos.api.db.runs import Run
from tripos.api.db.schema import attempts, grades, problems, responses, runs, scores, transcripts
from tripos.api.runs import search
from tripos.schema.answer_key import AnswerKey
from tripos.schema.attempts import Attempt, AttemptFilter
from tripos.schema.blobs import unpack
from tripos.schema.grade import decision_of
from tripos.schema.message import Message, problem_parts
from tripos.schema.metadata import of_repeat
from tripos.schema.usage import Usage

_a, _p, _s, _t = attempts.c, problems.c, scores.c, transcripts.c
_r, _g, _review = responses.c, grades.c, derived.review.c
_PASS_RATE = sa.cast(_s.correct, sa.Double) / sa.func.nullif(
    sa.cast(_s.correct + _s.incorrect + _s.undecided, sa.Double), 0, type_=sa.Double
)
_SIZES = (
    sa.select(
        _a.id,
        sa.func.coalesce(sa.func.length(_r.text), 0)
        + sa.func.coalesce(sa.func.length(_t.messages), 0),
    )
    .outerjoin(responses, _r.attempt == _a.id)
    .outerjoin(transcripts, _t.attempt == _a.id)
    .where(_a.id.in_(sa.bindparam("ids")))
)
_ONLY = {
    "to_review": derived.TO_REVIEW,
    "to_audit": derived.TO_AUDIT,
    "reviewed": derived.REVIEWED,
    "changed": derived.CHANGED,
}
_MODEL = (
    sa.select(runs.c.settings["model"].as_string()).where(runs.c.id == _a.run).scalar_subquery()
)
_BRIEF = (
    sa.select(
        *_a["id", "repeat", "stage", "usage", "error"],
        *_p["subject", "level", "problem", "images", "reference", "answer_key", "metadata"],
        _p.id.label("problem_id"),
        _MODEL.label("model"),
        *_r["ending", "text"],
        *_g["extracted", "reason", "approximate", "disputed", "decided_by", "fault", "details"],
        _g.score.label("machine_score"),
        *_review["note", "at", "decision"],
        _review.score.label("review_score"),
        derived.blind_review.c.score.label("blind_score"),
        derived.blind_review.c.note.label("blind_note"),
        derived.SCORE.label("score"),
        derived.VERDICT.label("verdict"),
        derived.GRADERS_VERDICT.label("machine_verdict"),
        derived.LOSS.label("loss"),
    )
    .select_from(derived.ATTEMPTS)
    .join(problems, (_p.run == _a.run) & (_p.position == _a.position))
    .where(_a.id.in_(sa.bindparam("ids")))
)
_WHOLE = _BRIEF.add_columns(_t.messages).outerjoin(transcripts, _t.attempt == _a.id)
_EARLIER = (
    grades.select()
    .where(_g.attempt.in_(sa.bindparam("ids")), _g.judging.is_not(None))
    .order_by(_g.number)
)


def page(
    db: sa.Connection, run: Run, wanted: AttemptFilter, offset: int, limit: int
) -> tuple[list[int], int]:
    """The ids on a page, and how many attempts match in all."""
    if wanted.search:
        ids = list(matching(db, run.id, wanted))
        total, ids = len(ids), ids[offset : offset + limit]
    else:
        query, tallied = _select(run.id, wanted), _tallied(run, wanted)
        count = query.with_only_columns(sa.func.count()).order_by(None)
        total = (db.scalar(count) or 0) if tallied is None else tallied
        query = query.offset(offset).limit(min(limit, total - offset))
        ids = list(db.scalars(query)) if offset < total else []
    return ids, total


def matching(db: sa.Connection, run: str, wanted: AttemptFilter) -> Iterable[int]:
    """The id of every attempt that matches, in the order in which they are listed."""
    return _searched(db, run, wanted, _select(run, wanted))


def neighbours(
    db: sa.Connection, run: str, wanted: AttemptFilter, attempt: int
) -> tuple[int | None, int | None]:
    """The matches before and after an attempt, which itself may have ceased to match."""
    order = _a["position", "repeat"]
    here, place = (
        sa.tuple_(*order),
        tuple(db.execute(sa.select(*order).filter_by(id=attempt)).one()),
    )
    matches = _select(run, wanted).order_by(None)
    before = matches.where(here < place).order_by(*(column.desc() for column in order))
    queries = before, matches.where(here > place).order_by(*order)
    found = (_searched(db, run, wanted, q if wanted.search else q.limit(1)) for q in queries)
    previous, following = (next(iter(ids), None) for ids in found)
    return previous, following


def examples(db: sa.Connection, run: str, count: int) -> list[int]:
    """Attempts that show a run: lost ones first, each kind of loss in turn, from all over the run,
    and one of each problem before a second of any."""
    query = sa.select(sa.func.min(_a.id), _a.position, derived.LOSS.label("loss"))
    query = query.select_from(derived.ATTEMPTS)
    query = query.where(_a.run == run, _a.stage.in_(["judged", "failed"]))
    rows = list(db.execute(query.group_by("position", "loss").order_by("position", "loss")))
    random.Random(0).shuffle(rows)
    ranked, of_problem, of_loss = [], Counter[int](), Counter[str]()
    for attempt, position, loss in sorted(rows, key=lambda row: row.loss is None):
        ranked.append((loss is None, of_problem[position], of_loss[loss], attempt))
        of_problem[position] += 1
        of_loss[loss] += 1
    return [attempt for *_, attempt in sorted(ranked)[:count]]


def after(
    db: sa.Connection, run: str, wanted: AttemptFilter, place: tuple[int, int], limit: int
) -> Sequence[sa.Row[int, int, int]]:
    """The id, position and repeat of the next attempts beyond a position and repeat."""
    beyond = sa.tuple_(_a.position, _a.repeat) > place
    query = sa.select(_a.id, _a.position, _a.repeat).select_from(_tables(wanted))
    query = query.where(*_conditions(run, wanted), beyond)
    return db.execute(query.order_by(_a.position, _a.repeat).limit(limit)).all()


def belongs(db: sa.Connection, run: str, attempt: int) -> bool:
    return 0 <= attempt < 2**63 and db.scalar(sa.select(_a.run).where(_a.id == attempt)) == run


def load(db: sa.Connection, ids: Sequence[int], *, whole: bool, blind: bool) -> Iterator[Attempt]:
    """The rows are read at once. Each is unpacked only when its turn comes."""
    earlier = defaultdict(list)
    for grade in db.execute(_EARLIER, {"ids": ids}).mappings():
        answer = grade["answer_key"] and AnswerKey(**grade["answer_key"]).reference
        earlier[grade["attempt"]].append(
            {**grade, "verdict": decision_of(grade["score"]), "answer": answer or None}
        )
    found = db.execute(_WHOLE if whole else _BRIEF, {"ids": ids}).mappings()
    rows = {row["id"]: row for row in found}

    def unpacked(row: Mapping[Any, Any]) -> Attempt:
        judgement = {} if blind else _judgement(row) | {"earlier": earlier[row["id"]]}
        return Attempt.model_validate(_work(row, whole) | judgement)

    return (unpacked(rows[attempt]) for attempt in ids if attempt in rows)


def within_bytes(db: sa.Connection, ids: list[int], room: int) -> list[int]:
    """The first of them, and as many more as have their stored transcripts fit in `room`."""
    sizes = dict(db.execute(_SIZES, {"ids": ids}).all())
    totals = accumulate(sizes.get(attempt, 0) for attempt in ids)
    return ids[: max(1, sum(total <= room for total in totals))]


def _tallied(run: Run, wanted: AttemptFilter) -> int | None:
    """How many match, where the tally already says so, which spares a look at every attempt."""
    asked = wanted.model_dump(include=set(AttemptFilter.model_fields), exclude_none=True)
    match list(asked.items()):
        case []:
            return run.total
        case [("verdict", verdict)]:
            return run.tally.get(f"count:{verdict}", 0)
        case [("loss", loss)]:
            return run.tally.get(f"loss:{loss}", 0)
        case [("only", "to_review" | "reviewed" | "changed" as key)]:
            return run.tally.get(key, 0)
    return None


def _select(run: str, wanted: AttemptFilter) -> sa.Select[int]:
    order = _a["drawn",] if wanted.only == "to_audit" else _a["position", "repeat"]
    query = sa.select(_a.id).select_from(_tables(wanted))
    return query.where(*_conditions(run, wanted)).order_by(*order)


def _tables(wanted: AttemptFilter) -> sa.FromClause:
    return derived.ATTEMPTS if wanted.verdict or wanted.loss or wanted.only else attempts


def _searched(
    db: sa.Connection, run: str, wanted: AttemptFilter, query: sa.Select[int]
) -> Iterable[int]:
    if wanted.search:
        return search.in_attempts(db, run, wanted.search, query, blind=wanted.only == "to_audit")
    return db.scalars(query).all()


def _conditions(run: str, wanted: AttemptFilter) -> list[sa.ColumnElement[bool]]:
    conditions = [_a.run == run]
    if wanted.status == "judging":
        conditions.append(_a.stage.in_(["solved", "judging"]))
    elif wanted.status:
        conditions.append(_a.stage == wanted.status)
    outcomes = ((derived.VERDICT, wanted.verdict), (derived.LOSS, wanted.loss))
    conditions += [column == value for column, value in outcomes if value]
    if wanted.min_pass_rate is not None or wanted.max_pass_rate is not None:
        most = 1 if wanted.max_pass_rate is None else wanted.max_pass_rate
        within = _PASS_RATE.between(wanted.min_pass_rate or 0, most)
        conditions.append(sa.exists().where(_s.run == run, _s.position == _a.position, within))
    if wanted.only:
        conditions.append(_ONLY[wanted.only])
    asked = ((_p.subject, wanted.subject), (_p.level, wanted.level), (_p.id, wanted.problem_id))
    if of_problem := [column == value for column, value in asked if value is not None]:
        conditions.append(_a.position.in_(sa.select(_p.position).where(_p.run == run, *of_problem)))
    return conditions


def _work(row: Mapping[Any, Any], whole: bool) -> dict[str, Any]:
    same = ("id", "problem_id", "repeat", "problem", "subject", "level", "ending", "error")
    response, messages = unpack(row["text"]), unpack(row.get("messages")) or []
    if whole and not messages and row["ending"] in ("recorded", "truncated"):
        messages = [
            Message(role="user", parts=problem_parts(row["problem"], row["images"] or [])),
            Message.of("assistant", response),
        ]
    return {name: row[name] for name in same} | {
        "status": "judging" if row["stage"] == "solved" else row["stage"],
        "images": row["images"] or [],
        "answer": row["reference"],
        "answer_key": row["answer_key"],
        "metadata": of_repeat(row["metadata"] or {}, row["repeat"]),
        "usage": Usage.from_flat(row["usage"] or {}, row["model"]),
        "response": response,
        "messages": messages,
    }


def _judgement(row: Mapping[Any, Any]) -> dict[str, Any]:
    same = ("verdict", "score", "machine_verdict", "machine_score", "extracted", "reason")
    fields = {name: row[name] for name in (*same, "approximate", "loss")}
    reviewed = row["review_score"] is not None
    fields.update(
        decided_by="human" if reviewed and row["verdict"] else row["decided_by"],
        fault=row["fault"] if row["verdict"] == "incorrect" else None,
        disputed=bool(row["disputed"]),
        details=row["details"] or {},
    )
    if reviewed:
        fields["review"] = _review_of(row["review_score"], row["note"]) | {
            "at": datetime.fromtimestamp(row["at"], UTC),
            "decision": row["decision"],
        }
    if row["blind_score"] is not None:
        fields["blind_review"] = _review_of(row["blind_score"], row["blind_note"])
    return fields


def _review_of(score: float, note: str) -> dict[str, Any]:
    return {"verdict": decision_of(score), "score": score, "note": note}
