"""Limbsmith generates constant-time field arithmetic.

The names below are its API. Every module in the package is private.
"""

from .api import Catalogue, Generated, catalogue, explain, generate, verify, verify_object
from .errors import InputError
from .explanation import Explanation
from .tuning.api import tune
from .tuning.report import Progress, Tuning
from .verification.report import Report, Verdict

__all__ = [
    "Catalogue",
    "Explanation",
    "Generated",
    "InputError",
    "Progress",
    "Report",
    "Tuning",
    "Verdict",
    "catalogue",
    "explain",
    "generate",
    "tune",
    "verify",
    "verify_object",
]
