"""Fuzzes one parser with atheris: any outcome but a result or an `InputError` is a finding.

Usage: fuzz_parsers.py description|expression|rule CORPUS [libFuzzer's options]
"""

import sys
from importlib.util import find_spec
from pathlib import Path

import atheris

# The package imports its later stages too, which would take minutes to instrument.
PACKAGE = Path(find_spec("limbsmith").origin).parent
OTHERS = [f"limbsmith.{path.stem}" for path in PACKAGE.iterdir() if path.stem != "description"]

with atheris.instrument_imports(include=["limbsmith", "tomllib", "tomli"], exclude=OTHERS):
    from limbsmith import resources
    from limbsmith.description import from_mapping, parse_decomposition
    from limbsmith.description.decoding import decode_toml
    from limbsmith.description.expressions import parse_number, parse_polynomial
    from limbsmith.description.schema import bundled_rules
    from limbsmith.errors import InputError

KINDS = ("product", "square", "toeplitz")


def attempt(parse, argument):
    try:
        parse(argument)
    except InputError as error:
        str(error).encode()


def description(data):
    attempt(lambda data: from_mapping(decode_toml(data)), data)


def expression(data):
    text = data.decode(errors="replace")
    for parse in (parse_number, parse_polynomial, parse_decomposition):
        attempt(parse, text)


def rule(data):
    """The first byte picks the kind and the ways. The same steps are tried as a formula."""
    ways, kind = divmod(data[0] if data else 0, len(KINDS))
    steps = data[1:].decode(errors="replace")
    own = {"kind": KINDS[kind], "ways": 2 + ways % 4, "steps": steps}
    formula = {"inputs": "a0, a1, b0, b1", "outputs": "c0", "steps": steps}
    attempt(from_mapping, {"modulus": 65537, "rules": {"own": own}})
    attempt(from_mapping, {"modulus": 65537, "formulas": {"own": formula}})


def seeds(target):
    for path in sorted(resources.DESCRIPTIONS.rglob("*.toml")):
        table = decode_toml(path.read_bytes())
        if target is description:
            yield (
                path.read_bytes()
                if path.parent.name != "rules"
                else b"bits = 64\n" + path.read_bytes()
            )
        elif target is expression:
            values = [table.get("modulus"), table.get("polynomial")]
            values.append(table.get("mul", {}).get("decomposition"))
            yield from (value.encode() for value in values if value)
        else:
            for each in table.get("rules", {}).values():
                head = KINDS.index(each["kind"]) + len(KINDS) * (each["ways"] - 2)
                yield bytes([head]) + each["steps"].encode()


def main():
    program, name, corpus, *options = sys.argv
    target = {each.__name__: each for each in (description, expression, rule)}[name]
    Path(corpus).mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(seeds(target)):
        Path(corpus, f"seed{index}").write_bytes(seed)
    bundled_rules()  # read once, and not on the first input's time
    atheris.Setup([program, corpus, *options], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
