"""Data sets on the Hugging Face hub. Each revision is fetched once, into the hub's usual cache."""

import hashlib
import io
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeVar
from urllib.parse import quote, urlsplit

import huggingface_hub as hf
from huggingface_hub import errors

from tripos.problems.formats.folders import Folder
from tripos.problems.layouts.files import chosen_rows, file_rows
from tripos.problems.rows import Reading, Row, listed
from tripos.problems.sources.hub_parts import choose_parts
from tripos.schema.errors import InputError

T = TypeVar("T")

_NAME = re.compile(r"hf:([\w.-]+/[\w.-]+)(?:@([^/@]+))?(?:/([^@]+?))?/?(?:@([^@]+))?")
_COMMIT = re.compile("[0-9a-f]{40}")
_ROWS_COMPARED = 2000
_PAUSES = (0.5, 1, 2, 4, 8)
"""Seconds between tries, unless the server asks for more."""
_LONGEST_PAUSE = 60


class Unavailable(InputError):
    """The server does not answer, or stays busy."""


def _asked(name: str, ask: Callable[[], T]) -> T:
    """What a request gives. It is made again while the server is busy."""
    pauses = iter(_PAUSES)
    while True:
        try:
            return ask()
        except errors.GatedRepoError:
            raise InputError(f"{name} is gated: accept its terms, and set HF_TOKEN") from None
        except errors.RepositoryNotFoundError:
            raise InputError(
                f"the hub has no data set {name} (a private one needs HF_TOKEN)"
            ) from None
        except errors.RevisionNotFoundError:
            raise InputError(f"{name} has no such revision") from None
        except errors.HFValidationError:
            raise InputError(f"{name} is not a name that the hub allows") from None
        except Exception as error:  # Which HTTP library raises it depends on the version.
            time.sleep(_pause_after(error, name, next(pauses, None)))


def _pause_after(error: Exception, name: str, pause: float | None) -> float:
    """Raises, unless there is a next try and the error may pass."""
    # A download wraps what went wrong in a complaint that the file is not cached.
    cause = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__ or error
    if isinstance(cause, errors.HfHubHTTPError):
        response = cause.response
        told = f"the server answered {response.status_code} for {response.url.path}"
        if response.status_code < 500 and response.status_code not in (408, 429):
            raise InputError(told) from None
        if pause is None:
            raise Unavailable(f"{told}, {len(_PAUSES) + 1} times; try again later") from None
        asked = response.headers.get("Retry-After", "")
        return min(max(pause, int(asked) if asked.isdecimal() else 0), _LONGEST_PAUSE)
    if isinstance(error, OSError) and error.filename:
        raise InputError(f"the hub's cache cannot be used ({error}); set HF_HOME") from None
    is_offline = isinstance(error, errors.OfflineModeIsEnabled)
    # A connection that broke is tried once more. More would only keep an offline user waiting.
    if pause == _PAUSES[0] and not is_offline:
        return pause
    why = "HF_HUB_OFFLINE is set" if is_offline else str(cause).partition("\n")[0]
    raise Unavailable(f"{name} is not cached, and its server is out of reach ({why})") from None


def _cached(repo: str, file: str, revision: str | None = None) -> str | None:
    path = hf.try_to_load_from_cache(repo, file, revision=revision, repo_type="dataset")
    return path if isinstance(path, str) else None


def _fetched(repo: str, file: str, revision: str | None) -> str:
    if path := _cached(repo, file, revision):
        return path
    # Offline this fails at once, whereas a download retries for over 20 seconds.
    hf.get_hf_file_metadata(hf.hf_hub_url(repo, file, repo_type="dataset", revision=revision))
    return hf.hf_hub_download(repo, file, repo_type="dataset", revision=revision)


def read_known_files(
    repo: str, files: Sequence[str], reading: Reading, revision: str | None = None
) -> Iterator[Row]:
    def content(file: str) -> IO[bytes]:
        return Path(_asked(repo, lambda: _fetched(repo, file, revision))).open("rb")

    def holds(file: str) -> bool:
        """Rows may give their pictures as paths in the repository."""

        def fetch() -> bool:
            with suppress(errors.RemoteEntryNotFoundError):
                return bool(_fetched(repo, file, revision))
            return False

        return file in files or _asked(repo, fetch)

    reading.split = None  # It has chosen the files, and so is not the name of a sheet in them.
    return chosen_rows(Folder(repo, files, content, holds=holds), files, reading)


def read_url(url: str, sha256: str, reading: Reading) -> Iterator[Row]:
    """A named benchmark's one file, from its authors' own site. It is cached by its hash."""
    name = urlsplit(url).path.rpartition("/")[2]

    def download() -> bytes:
        cached = hf.cached_assets_path("tripos", "files") / sha256
        data = cached.read_bytes() if cached.is_file() else b""
        if hashlib.sha256(data).hexdigest() != sha256:
            response = hf.get_session().get(url, timeout=30, follow_redirects=True)
            if response.status_code != 200:
                raise errors.HfHubHTTPError(name, response=response)
            cached.write_bytes(data := response.content)
        return data

    data = _asked(name, download)
    if hashlib.sha256(data).hexdigest() != sha256:
        raise InputError(f"{name} is not the file that its `sha256` names")
    return file_rows(io.BytesIO(data), name, reading)


def read_dataset(source: str, reading: Reading) -> Iterator[Row]:
    """`hf:ORG/NAME`, with `/PART` for one configuration or folder, and `@REVISION`."""
    if not (named := _NAME.fullmatch(source)):
        raise InputError(f"{source} should be hf:ORG/NAME, with /PART or @REVISION if needed")
    repo, part = named[1], named[3]
    try:
        revision, parts = plan(repo, part, reading, named[2] or named[4])
        first_in: dict[str, str] = {}
        for name, files in parts.items():
            # Parts may be subjects, or the same problems in another dress: GSM8K has both.
            rows = read_known_files(repo, files, reading, revision)
            first = list(islice(rows, _ROWS_COMPARED))
            texts = {_problem_text(row, reading) for row in first} - {""}
            again = [first_in[text] for text in texts if text in first_in]
            if len(again) > len(texts) / 2:
                raise InputError(
                    f"the parts {again[0]} and {name} of {repo} hold the same problems; choose "
                    f"one of {listed(parts)}, as in hf:{repo}/{again[0]}"
                )
            first_in |= dict.fromkeys(texts, name)
            yield from (row._replace(part=name or row.part) for row in chain(first, rows))
    except Unavailable as error:
        advice = "To use a local copy, give its file or folder in place of the name."
        raise InputError(f"{error}. {advice}") from None


def _problem_text(row: Row, reading: Reading) -> str:
    columns = reading.fields.columns(row.cells).get("problem")
    return str(row.cells.get(columns[0], "")) if columns else ""


def plan(
    repo: str, part: str | None, reading: Reading, revision: str | None = None
) -> tuple[str | None, dict[str, list[str]]]:
    """The commit and each part's files. They are noted, since the cache cannot list them."""
    folder = _asked(repo, lambda: hf.cached_assets_path("tripos", repo))
    keys = [part or "", reading.split or "", *([revision] if revision else [])]
    note = folder / ("+".join(quote(key, safe="") for key in keys) + ".json")
    known = _noted(note, repo)
    if known is None or not _COMMIT.fullmatch(revision or ""):
        try:
            known = _planned(repo, part, reading, revision)
        except Unavailable:
            if known is None:
                raise
            reading.warn(
                f"the hub could not be asked for a newer revision of {repo}, so the cached "
                f"{str(known[0])[:8]} is read"
            )
        with suppress(OSError):
            note.write_text(json.dumps(known))
    if len(parts := known[1]) > 1:
        reading.warn(f"{repo}: reading all of {listed(parts)} (choose one with hf:{repo}/PART)")
    return known


def _noted(note: Path, repo: str) -> tuple[str | None, dict[str, list[str]]] | None:
    with suppress(OSError, ValueError):
        commit, parts = json.loads(note.read_text())
        if all(_cached(repo, file, commit) for files in parts.values() for file in files):
            return commit, parts
    return None


def _planned(
    repo: str, part: str | None, reading: Reading, revision: str | None
) -> tuple[str | None, dict[str, list[str]]]:
    info = _asked(repo, lambda: hf.HfApi().dataset_info(repo, revision=revision, timeout=30))
    configs = info.card_data.get("configs") if info.card_data else None
    files = [sibling.rfilename for sibling in info.siblings or ()]
    return info.sha, choose_parts(repo, files, configs, part, reading)
