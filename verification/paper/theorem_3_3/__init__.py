"""Theorem 3.3: the guarantee of VAPVI-I, with the expectation inside the norm."""
