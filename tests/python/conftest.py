"""Property tests are seeded. `make test-all` runs them for longer, and every slow case."""

import gc
import os
from collections import Counter

from hypothesis import HealthCheck, Phase, settings

gc.set_threshold(200_000)  # as the command line does, which saves a quarter of the time

_COMMON = {
    "derandomize": True,
    "deadline": None,
    "suppress_health_check": list(HealthCheck),
    # Most examples build a program, which makes shrinking take many minutes.
    "phases": [Phase.explicit, Phase.generate],
}
settings.register_profile("quick", max_examples=12, database=None, **_COMMON)
settings.register_profile("long", max_examples=300, database=None, **_COMMON)
settings.load_profile("long" if os.environ.get("LIMBSMITH_LONG") else "quick")

# `make test` runs one in so many cases of these. Each starts one case later than the last, so the
# first three between them reach every back end.
SAMPLED = {
    "test_any_layout_and_decomposition": 3,
    "test_the_whole_api_in_any_layout": 3,
    "test_open_choices_and_formulas_are_never_refused": 3,
    "test_no_mutant_that_verifies_is_wrong": 7,
    "test_drivers_modulo_a_prime": 3,
    "test_any_moves_leave_every_back_end_right": 5,
    "test_special_forms_need_no_montgomery_form": 3,
    "test_every_rule_in_saturated_words": 2,
    "test_both_sides_of_each_crossover": 4,
    "test_every_kind_of_scalar_and_point": 2,
    "test_the_c_fallback": 3,
    "test_montgomery_products": 2,
    "test_integers": 2,
    "test_tmvp10_serves_every_ten_limb_modulus": 5,
    "test_two_fields_build_cleanly_and_link_together": 2,
    "test_the_selftest_passes_and_names_a_broken_kernel": 2,
    "test_the_whole_api": 3,
    "test_small_curves_on_each_target": 2,
    "test_aws_lcs_jacobian_multiples": 3,
    "test_every_pair_and_every_string": 4,
    "test_each_symbol_is_defined_once": 2,
    "test_the_users_rules_are_followed_and_give_right_and_proved_code": 3,
    "test_each_accepts_what_the_other_signs": 2,
    "test_affine_big_endian_bytes_in_another_order": 2,
    "test_it_is_proved_and_a_wrong_copy_is_not": 2,
    "test_a_tiny_curve": 3,
    "test_methods_and_reductions": 2,
    "test_every_block_remainder": 2,
    "test_a_wrong_instruction_is_found": 2,
    "test_code_is_not_proved_against_another_manifest": 2,
    "test_every_point_and_every_scalar": 2,
    "test_jacobian_points_in_montgomerys_form_with_long_scalars": 2,
    "test_every_point_of_a_small_curve": 2,
}


def pytest_collection_modifyitems(config, items):
    if os.environ.get("LIMBSMITH_LONG"):
        return
    seen, left_out = Counter(), set()
    for item in items:
        name = item.originalname
        if name in SAMPLED and hasattr(item, "callspec"):
            seen[name] += 1
            if (seen[name] - list(SAMPLED).index(name)) % SAMPLED[name]:
                left_out.add(item)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
