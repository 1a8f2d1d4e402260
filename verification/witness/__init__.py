"""Compile counterexamples into a script that rechecks them without vapvi."""

from verification.witness.script import witness_script

__all__ = ["witness_script"]
