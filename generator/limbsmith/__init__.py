"""Limbsmith generates constant-time field arithmetic.

The names below are its API. Every module in the package is private.
"""

from .api import Catalogue, Generated, catalogue, explain, generate
from .errors import InputError
from .explanation import Explanation

__all__ = [
    "Catalogue",
    "Explanation",
    "Generated",
    "InputError",
    "catalogue",
    "explain",
    "generate",
]
