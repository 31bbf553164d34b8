"""CSV cells that no spreadsheet takes for a formula."""

import re

_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
# Spreadsheets in East Asian locales also start a formula at the full-width forms.
_TRIGGERS = tuple("=+-@＝＋－＠")


def cell(text: str) -> str:
    """The text, behind an apostrophe if it could start a formula. A plain number is left alone."""
    risky = text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_TRIGGERS)
    return f"'{text}" if risky and not _NUMBER.fullmatch(text) else text
