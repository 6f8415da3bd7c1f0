"""Repeats chapter 7 of Chung's thesis on the generated XTR code. See docs/xtr.md."""
