"""Lemma C.4: the self-normalised sum of the weighted Bellman noise."""
