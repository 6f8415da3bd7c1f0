"""Stands in for `gp`. It runs as a process of its own, since PARI takes over signals."""

import sys
from importlib import import_module

if __name__ == "__main__":
    pari = import_module("cypari").pari
    pari.allocatemem(*map(int, sys.argv[1:]), silent=True)
    for line in sys.stdin:
        pari(line.strip())
        sys.stdout.flush()
