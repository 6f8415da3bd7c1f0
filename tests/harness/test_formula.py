import pytest
from scripts.common import HarnessError
from scripts.formula import postfix


def program(steps: str, inputs: str = "a b", outputs: str = "r") -> str:
    return " ".join(postfix(inputs.split(), outputs.split(), steps))


def test_a_power_binds_tighter_than_a_product_and_a_sign() -> None:
    assert program("r = -a^2 * b") == "constant:0x0 load:0 power:2 sub load:1 mul store:2 load:2"


def test_subtraction_and_division_group_to_the_left() -> None:
    expected = "load:0 load:1 sub load:0 constant:0x10 div constant:0x3 mul sub store:2 load:2"
    assert program("r = a - b - a / 0x10 * 3") == expected


def test_outputs_come_in_their_own_order_and_names_may_be_reused() -> None:
    expected = "load:0 store:2 load:1 store:0 load:0 store:3 load:3 load:2"
    assert program("s = a\na = b; r = a", outputs="r s") == expected


def test_python_keywords_comments_and_continued_lines_are_read() -> None:
    steps = "  lambda = a +  # the slope\n b\nr = (lambda\n * a)"
    assert program(steps) == "load:0 load:1 add store:2 load:2 load:0 mul store:3 load:3"


@pytest.mark.parametrize("steps", ["r = c", "s = a", "r = open(a)", "r = a ^ b", "a + b", "r ="])
def test_what_it_cannot_read_is_an_error(steps: str) -> None:
    with pytest.raises(HarnessError, match="cannot read the formula"):
        program(steps)
