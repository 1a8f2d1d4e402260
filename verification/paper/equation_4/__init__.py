"""Equation (4) and its derivation in Appendix F.1: the two upper bounds on tabular MDPs."""
