"""Property tests are seeded, and run longer under `make test-all`."""

import gc
import os

from hypothesis import HealthCheck, Phase, settings

gc.set_threshold(200_000)  # as the command line does, which saves a quarter of the time

_COMMON = {
    "derandomize": True,
    "deadline": None,
    "suppress_health_check": list(HealthCheck),
    # Most examples build a program, which makes shrinking take many minutes.
    "phases": [Phase.explicit, Phase.generate],
}
settings.register_profile("quick", max_examples=15, database=None, **_COMMON)
settings.register_profile("long", max_examples=300, database=None, **_COMMON)
settings.load_profile("long" if os.environ.get("LIMBSMITH_LONG") else "quick")
