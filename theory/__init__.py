"""Exact mathematics in sympy: derivations, closed forms, and each bound as one expression."""
