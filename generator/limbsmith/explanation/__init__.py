"""What `explain` shows."""

from .report import Explanation

__all__ = ["Explanation"]
