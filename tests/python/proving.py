"""Lets a test verify what it has generated."""

import limbsmith

SECONDS = 60  # for each kernel, since a search that will fail can take minutes


def verify_generated(directory, target):
    if target != "c":
        report = limbsmith.verify(directory, targets=target, jobs=1, timeout=SECONDS)
        assert report.ok, report.text()
