"""Tail bounds: exact probabilities where the law allows, and Monte Carlo otherwise."""

from verification.methods.tail.method import Tail
from verification.methods.tail.sampled import Sampled

__all__ = ["Sampled", "Tail"]
