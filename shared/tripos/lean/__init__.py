"""Checks proofs with Lean, for the solver and the judge alike. docs/proofs.md says how."""

from tripos.lean.checker import BadStatement, Lean, Outcome

__all__ = ["BadStatement", "Lean", "Outcome"]
