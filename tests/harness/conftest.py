import sys
from pathlib import Path

# `scripts` is not installed; make runs it from the top of the checkout.
sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
