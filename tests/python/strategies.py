"""Random descriptions."""

from hypothesis import strategies as st

PRODUCTS = {
    "tmvp2": 3,
    "tmvp2_diff": 3,
    "tmvp3": 6,
    "karatsuba": 3,
    "karatsuba3": 6,
    "toom3": 5,
    "split": 1,
    "peel1": 1,
    "peel2": 1,
}


@st.composite
def trees(draw, depth=2, rules=PRODUCTS, leaves=("schoolbook", "granger_scott")):
    if depth == 0 or draw(st.integers(0, 4)) == 0:
        return draw(st.sampled_from(leaves))
    rule = draw(st.sampled_from(list(rules)))
    count = draw(st.sampled_from([1, rules[rule]]))
    children = [draw(trees(depth - 1, rules, leaves)) for _ in range(count)]
    return f"{rule}({', '.join(children)})"


@st.composite
def pseudo_mersennes(draw, most=400, share=2):
    """2^k - c, where c has at most one in `share` of the bits."""
    bits = draw(st.integers(40, most) | st.sampled_from([64, 96, 127, 128, 192, 255, 256]))
    size = draw(st.sampled_from([1, 4, 4, 10, 10, 33, bits // share]))
    return 2**bits - (draw(st.integers(0, 2 ** min(size, bits // share))) | 1)


@st.composite
def layouts(draw, bits, word, widest, multiple=1):
    """Mostly with a number of limbs that is a multiple of `multiple`."""
    width = widest - draw(st.integers(0, word // 4))
    count = -(-bits // (width * multiple)) * multiple
    if multiple > 1:
        width = -(-bits // count)
    style = draw(st.sampled_from(["equal", "mixed", "ragged", "full"]))
    if style == "mixed":
        limbs = [-(-(i + 1) * bits // count) + (-i * bits // count) for i in range(count)]
    elif style == "ragged":
        limbs = []
        while sum(limbs) < bits:
            limbs.append(max(1, width - draw(st.integers(0, 3))))
    else:
        limbs = [width] * count
        limbs[-1] -= (sum(limbs) - bits) * (style == "equal")
    return {"limbs": limbs, "word": word}


@st.composite
def formulas(draw, constants=(2, 3, 8, 121666, 2**70 + 1), divisors=(2,)):
    names = [f"x{index}" for index in range(draw(st.integers(1, 9)))]
    inputs, steps = list(names), []
    shapes = ["{} * {}", "{} + {}", "{} - {}", "{}^2", "{} * {} - {} * {}", "({} + {}) * ({} - {})"]
    shapes += ["K * {} + {}", "K - {}", "-{}", "K * {} * {} + {}", "{} / D", "{}"]
    for index in range(draw(st.integers(1, 6))):
        shape = draw(st.sampled_from(shapes))
        shape = shape.replace("K", str(draw(st.sampled_from(constants))))
        shape = shape.replace("D", str(draw(st.sampled_from(divisors))))
        operands = [draw(st.sampled_from(names)) for _ in range(shape.count("{}"))]
        steps.append(f"y{index} = {shape.format(*operands)}")
        names.append(f"y{index}")
    outputs = names[len(inputs) :][-draw(st.integers(1, 3)) :]
    return {"inputs": inputs, "outputs": outputs, "steps": "\n".join(steps)}
