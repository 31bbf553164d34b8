"""Data sets on the Hugging Face hub, fetched once and then read from its usual cache."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO
from urllib.parse import quote

import huggingface_hub as hf
from huggingface_hub import errors

from tripos.problems.formats.folders import Folder
from tripos.problems.layouts.files import chosen_rows
from tripos.problems.rows import Reading, Row, listed
from tripos.problems.sources.hub_parts import choose_parts
from tripos.schema.errors import InputError

LOCAL_COPY = "To use a local copy, give its file or folder in place of the name."
_ROWS_COMPARED = 2000


class HubOffline(InputError):
    """The hub does not answer, so there is no point in trying another repository."""


@contextmanager
def _asking(repo: str) -> Iterator[None]:
    try:
        yield
    except errors.GatedRepoError:
        raise InputError(f"{repo} is gated: accept its terms on the hub and set HF_TOKEN") from None
    except errors.RepositoryNotFoundError:
        raise InputError(f"the hub has no data set {repo} (a private one needs HF_TOKEN)") from None
    except errors.HFValidationError:
        raise InputError(f"{repo} is not a name that the hub allows") from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        raise InputError(f"the hub answered {status} for {error.response.url.path}") from None
    except Exception as error:  # Which HTTP library's errors get through depends on the version.
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"the hub's cache cannot be used ({error}); set HF_HOME") from None
        cause = str(error.__cause__ or error).partition("\n")[0]
        if isinstance(error, errors.OfflineModeIsEnabled):
            cause = "HF_HUB_OFFLINE is set"
        raise HubOffline(f"{repo} is not cached, and the hub is out of reach ({cause})") from None


def _cached(repo: str, file: str, revision: str | None = None) -> str | None:
    path = hf.try_to_load_from_cache(repo, file, revision=revision, repo_type="dataset")
    return path if isinstance(path, str) else None


def is_cached(repo: str, files: Sequence[str], revision: str | None = None) -> bool:
    with _asking(repo):
        return all(_cached(repo, file, revision) for file in files)


def read_known_files(
    repo: str, files: Sequence[str], reading: Reading, revision: str | None = None
) -> Iterator[Row]:
    def content(file: str) -> IO[bytes]:
        with _asking(repo):
            if (path := _cached(repo, file, revision)) is None:
                # Offline this fails at once, whereas a download retries for over 20 seconds.
                hf.get_hf_file_metadata(
                    hf.hf_hub_url(repo, file, repo_type="dataset", revision=revision)
                )
                path = hf.hf_hub_download(repo, file, repo_type="dataset", revision=revision)
            return Path(path).open("rb")

    reading.split = None  # It has chosen the files, and so is not the name of a sheet in them.
    return chosen_rows(Folder(repo, files, content), files, reading)


def read_dataset(source: str, reading: Reading) -> Iterator[Row]:
    """`hf:ORG/NAME`, or `hf:ORG/NAME/PART` for one configuration or folder of it."""
    named = re.fullmatch(r"hf:([\w.-]+/[\w.-]+)(?:/(.+?))?/?", source)
    if not named:
        raise InputError(f"{source} should be hf:ORG/NAME or hf:ORG/NAME/PART")
    repo, part = named.groups()
    try:
        revision, parts = plan(repo, part, reading)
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
    except HubOffline as error:
        raise InputError(f"{error}. {LOCAL_COPY}") from None


def _problem_text(row: Row, reading: Reading) -> str:
    columns = reading.fields.columns(row.cells).get("problem")
    return str(row.cells.get(columns[0], "")) if columns else ""


def plan(
    repo: str, part: str | None, reading: Reading, pinned: str | None = None
) -> tuple[str | None, dict[str, list[str]]]:
    """The revision and each part's files. They are noted, since the cache cannot list them."""
    with _asking(repo):
        folder = hf.cached_assets_path("tripos", repo)
    keys = [part or "", reading.split or "", *([pinned] if pinned else [])]
    note = folder / ("+".join(quote(key, safe="") for key in keys) + ".json")
    with suppress(OSError, ValueError):
        revision, parts = json.loads(note.read_text())
        if all(is_cached(repo, files, revision) for files in parts.values()):
            return revision, parts
    with _asking(repo):
        info = hf.HfApi().dataset_info(repo, revision=pinned, timeout=30)
    configs = info.card_data.get("configs") if info.card_data else None
    files = [sibling.rfilename for sibling in info.siblings or ()]
    parts = choose_parts(repo, files, configs, part, reading)
    if len(parts) > 1:
        reading.warn(f"{repo}: reading all of {listed(parts)} (choose one with hf:{repo}/PART)")
    with suppress(OSError):
        note.write_text(json.dumps([info.sha, parts]))
    return info.sha, parts
