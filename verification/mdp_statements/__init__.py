"""A user's statements about every finite MDP, and about the runs of Algorithm 1."""

from verification.mdp_statements.statements import on_mdps, on_runs

__all__ = ["on_mdps", "on_runs"]
