"""Lemma C.7: the error of the estimated variance."""
