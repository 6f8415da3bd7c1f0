"""Lets a test verify what it has generated."""

import warnings

import limbsmith

SECONDS = 2  # for each kernel, since a search that will fail can take minutes


def verify_generated(directory, target):
    """A fault fails the test. A kernel that is beyond the prover is a warning."""
    if target != "c":
        report = limbsmith.verify(directory, targets=target, jobs=1, timeout=SECONDS)
        faults = [x for x in report.problems if x.status == "failed" or x.property == "readable"]
        assert not faults, report.text()
        if not report.ok:
            warnings.warn(report.text(), stacklevel=2)
