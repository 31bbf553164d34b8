"""JSON of a user's own, which is stored and has to be read back by every client."""

from tripos.schema.limits import MAX_NESTING


def is_too_deep(value: object) -> bool:
    """A level at a time, since the value may be deeper than Python's stack."""
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nested = [each for each in level if isinstance(each, dict | list)]
        if not nested:
            return False
        level = [inner for v in nested for inner in (v.values() if isinstance(v, dict) else v)]
    return True


def shallow(value: object) -> object:
    """A validator, to run before Pydantic's own."""
    if is_too_deep(value):
        raise ValueError(f"may not be nested more than {MAX_NESTING} deep")
    return value
