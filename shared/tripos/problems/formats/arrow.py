"""Arrow's own files, which the `datasets` library's `save_to_disk` writes, and Feather."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from tripos.problems import limits
from tripos.problems.formats import parquet, tables
from tripos.problems.rows import Reading, Row
from tripos.schema.errors import InputError

_BATCH_ROWS = 64


def read_arrow(file: IO[bytes], name: str, reading: Reading) -> Iterator[Row]:
    if reading.is_upload:
        # Its buffers may be compressed, and nothing tells their size before they are unpacked.
        raise InputError(f"{name} is an Arrow file, which cannot be uploaded; save it as Parquet")
    try:
        records = (cells for batch in _batches(file, name) for cells in parquet.records_in(batch))
        for number, cells in enumerate(records, 1):
            yield Row(f"{name}, row {number}", cells)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not a readable Arrow file: {error}") from None


def _batches(file: IO[bytes], name: str) -> Iterator[Any]:
    # The file format is the stream format between a mark and an index.
    file.seek(8 if file.read(6) == b"ARROW1" else 0)
    for batch in pa.ipc.open_stream(file):
        if batch.num_columns > limits.MAX_COLUMNS:
            raise tables.too_wide(name)
        batch.validate(full=True)
        yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, batch.num_rows, _BATCH_ROWS))
