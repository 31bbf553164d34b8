"""The features of a problem that bear on how its answer is read."""

from enum import Enum, auto


class Feature(Enum):
    """A language lists the phrases of each under `[question]` or `[problem]`."""

    # How many values.
    LIST = auto()
    """Beyond doubt a list."""
    SEVERAL = auto()
    """There may well be more than one."""
    PARTS = auto()
    """It asks more than one question."""
    ONE = auto()
    ANY_ONE = auto()
    """Any one of the solutions will do, and a worked solution may box them all."""
    EXAMPLE = auto()
    """The reference is only one of many right answers."""
    COMMAS = auto()
    AGGREGATE = auto()
    ROOTS = auto()
    ORDER = auto()
    ANY_ORDER = auto()
    IN_TURN = auto()
    """It names several things, whose values must come in that order."""
    TERMS_OF_FRACTION = auto()
    # What kind of thing.
    YES_OR_NO = auto()
    OPEN = auto()
    WORD = auto()
    MAYBE_WORD = auto()
    NAME = auto()
    SELECTION = auto()
    INTERVAL = auto()
    POINT = auto()
    COUNT = auto()
    EXTREME = auto()
    CURVE = auto()
    EQUATION = auto()
    POLYNOMIAL = auto()
    INTEGERS = auto()
    POSITIVE = auto()
    NONNEGATIVE = auto()
    NEGATIVE = auto()
    ANTIDERIVATIVE = auto()
    # In what unit and form.
    RADIANS = auto()
    DEGREES = auto()
    PERCENT = auto()
    SHARE = auto()
    EXACT = auto()
    REDUCED = auto()
    FACTORED = auto()
    EXPANDED = auto()
    MIXED = auto()
    IMPROPER = auto()
    RATIONAL_DENOMINATOR = auto()
    SIMPLE_RADICAL = auto()
    SCIENTIFIC = auto()
    SIMPLIFIED = auto()
    # What it speaks of.
    ABOUT_PERCENT = auto()
    ABOUT_RATIO = auto()
    ABOUT_TIME = auto()
    ABOUT_BASES = auto()
    ABOUT_DIFFERENTIAL_EQUATION = auto()
    ABOUT_ARRANGEMENTS = auto()
