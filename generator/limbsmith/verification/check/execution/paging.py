"""Whether the stack is touched page by page, so that no access can leap a guard page."""

from __future__ import annotations

from math import inf

PAGE = 4096


class Paging:
    """A realigned frame slides against the rest of the stack, so each has its own depth."""

    def __init__(self) -> None:
        self._lowest = {False: inf, True: inf}  # that was touched, by whether it is in the frame
        self.descent: list[int] = []  # each offset that was the lowest so far, after the first

    def lowest(self, play: int = 0) -> int:
        """`play` is how much lower a realigned frame can lie than in this run."""
        return int(min(self._lowest[False], self._lowest[True] - play))

    def touch(self, offset: int, *, in_frame: bool, play: tuple[int, int] = (0, 0)) -> bool:
        """Whether it is within a page of what was touched before.

        `play` is how much lower and how much higher the frame can lie than in this run.
        """
        other = self._lowest[not in_frame] + play[not in_frame]
        is_near = min(self._lowest[in_frame], other) - offset <= PAGE
        if offset < self._lowest[in_frame] < inf:
            self.descent.append(offset)
        self._lowest[in_frame] = min(self._lowest[in_frame], offset)
        return is_near
