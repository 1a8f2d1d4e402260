"""The failure of a build."""


class BookError(Exception):
    """A cell, Sphinx or TeX failed. The message holds what it said."""
