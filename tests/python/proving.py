"""Lets a test verify what it has generated."""

import limbsmith


def assert_proved(directory, target):
    """Every assembly kernel of that target, and its NASM twin."""
    if target != "c":
        report = limbsmith.verify(directory, targets=target, jobs=1)
        assert report.ok, report.text()
