"""Lemma D.1: bonus (3) covers the Bellman error."""
