"""Lemma G.10: the Bellman error of Algorithm 1 is Õ(H²√(d/(κK))), whatever the bonus."""
