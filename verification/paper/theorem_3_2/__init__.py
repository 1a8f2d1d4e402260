"""Theorem 3.2: the suboptimality of Algorithm 1."""
