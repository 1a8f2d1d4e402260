"""Inequalities, equations and Loewner orders over declared domains: proved, or searched for a witness."""

from verification.methods.inequality.method import Inequality

__all__ = ["Inequality"]
