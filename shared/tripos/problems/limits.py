"""How large a source may be. docs/settings.md states the main limits."""

from tripos.schema import limits

MAX_COLUMNS = 16_384
"""As many as a spreadsheet has."""
MAX_LINE_CHARS = 2**24
"""A line of a table."""
MAX_FAULTS = 10_000
"""The bad rows after which a source is refused without reading the rest."""
MAX_METADATA_CHARS = limits.MAX_TEXT_CHARS
"""One unused column of one row."""
SAMPLE_POOL = 10_000
"""What is kept of a source too large for one run, so that its sample can be extended."""
MAX_PICTURES_BYTES = 2**30
"""The pictures of one run together. An upload's may take what a request's body may."""

# Only uploads have the rest.
MAX_UPLOAD_ROWS = limits.MAX_ATTEMPTS
MAX_UNPACKED_BYTES = 2 * limits.MAX_BODY_BYTES
MAX_PIECE_BYTES = 2**24
MAX_PIECE_VALUES = 500_000
