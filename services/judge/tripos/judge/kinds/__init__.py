"""The kinds of answer. Each is one file, with its comparison and its voting key.

A pair of answers goes to the first kind that takes it, so the particular come before the general.
"""

from tripos.judge.kinds import (
    antiderivatives,
    clocks,
    conditional,
    equations,
    families,
    formulas,
    lists,
    numerals,
    piecewise,
    quantities,
    ratios,
    regions,
    replies,
    residues,
    series,
    sets,
    tuples,
    words,
)

KINDS = (
    replies.KIND,
    piecewise.KIND,
    regions.KIND,
    residues.KIND,
    families.KIND,
    lists.KIND,
    conditional.KIND,
    antiderivatives.KIND,
    equations.KIND,
    words.KIND,
    tuples.KIND,
    sets.KIND,
    clocks.KIND,
    numerals.KIND,
    quantities.KIND,
    ratios.KIND,
    series.KIND,
    formulas.KIND,
)
