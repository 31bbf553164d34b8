"""Parquet, as the hub and data frames write it."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from tripos.problems import limits
from tripos.problems.formats import tables
from tripos.problems.rows import Reading, Row
from tripos.schema.errors import InputError
from tripos.schema.limits import MAX_IMAGE_BYTES

_VALUE_BYTES = 16
_BATCH_ROWS = 256


def read_parquet(file: IO[bytes], name: str, reading: Reading) -> Iterator[Row]:
    try:
        for number, cells in enumerate(_records(file, name, reading), 1):
            yield Row(f"{name}, row {number}", cells)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{name} is not readable Parquet: {error}") from None


def _records(file: IO[bytes], name: str, reading: Reading) -> Iterator[dict[str, object]]:
    metadata = pq.read_metadata(file)
    if metadata.num_columns > limits.MAX_COLUMNS:
        raise tables.too_wide(name)
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    chunks = [[group.column(n) for n in range(group.num_columns)] for group in groups]
    sizes = [sum(chunk.total_uncompressed_size for chunk in group) for group in chunks]
    counts = [sum(chunk.num_values for chunk in group) for group in chunks]
    reading.spend(sum(sizes) + _VALUE_BYTES * sum(counts))
    # A value that is stored once may be used a million times: keep it so until it is measured.
    measured = [chunk for group in chunks for chunk in group if reading.is_upload]
    shared = {chunk.path_in_schema for chunk in measured}
    shared -= {chunk.path_in_schema for chunk in measured if not chunk.has_dictionary_page}
    table = pq.ParquetFile(
        file, read_dictionary=sorted(shared), buffer_size=2**20, pre_buffer=False
    )
    for number, group in enumerate(groups):
        size, count = (total[number] // max(1, group.num_rows) for total in (sizes, counts))
        reading.hold(name, size, count)
        _check_values(chunks[number], name)
        rows = max(1, min(_BATCH_ROWS, 2**22 // (1 + size + _VALUE_BYTES * count)))
        for batch in table.iter_batches(batch_size=rows, row_groups=[number], use_threads=False):
            if reading.is_upload:
                expanded = sum(map(_expanded_size, batch.columns))
                reading.spend(expanded)
                reading.hold(name, expanded // 4)
            yield from records_in(batch)


def records_in(batch: Any) -> Iterator[dict[str, object]]:
    columns, names = [_values(column) for column in batch.columns], batch.schema.names
    for values in zip(*columns, strict=True):
        yield dict(zip(names, values, strict=True))


def _check_values(chunks: list[Any], name: str) -> None:
    """Before they are unpacked. No text may be as large as a picture may."""
    for chunk in chunks:
        if chunk.total_uncompressed_size > (MAX_IMAGE_BYTES + 2**16) * max(1, chunk.num_values):
            raise InputError(
                f"{name}: `{chunk.path_in_schema}` holds a picture or a text that is over the "
                f"limit of {MAX_IMAGE_BYTES >> 20} MiB"
            )


def _expanded_size(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        used = (index for index in array.indices.to_pylist() if index is not None)
        return sum(array.dictionary.slice(index, 1).nbytes for index in used)
    if pa.types.is_struct(array.type):
        return sum(map(_expanded_size, array.flatten()))
    if pa.types.is_map(array.type):
        return _expanded_size(array.values)
    if pa.types.is_nested(array.type):
        return _expanded_size(array.flatten())
    return int(array.nbytes)


def _values(column: Any) -> list[object]:
    # Widened to a double, a single-precision 0.1 would read 0.10000000149.
    if pa.types.is_float32(column.type):
        return [text and float(text) for text in column.cast(pa.string()).to_pylist()]
    return list(column.to_pylist())
