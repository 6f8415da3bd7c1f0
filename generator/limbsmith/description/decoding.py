"""From a file's bytes, as any editor saves them, to TOML tables."""

from __future__ import annotations

import codecs
import re
import sys

from ..errors import InputError
from . import limits

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

# UTF-32's mark comes first because it starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WIDE_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_KEY_DOT = re.compile(r"""[\w"'-][ \t]*\.(?=[ \t]*[\w"'-])""")


def decode_toml(data: bytes) -> dict[str, object]:
    if len(data) > limits.FILE_BYTES:
        cause = f"the file is larger than the limit of {limits.FILE_BYTES} bytes"
        raise InputError(cause, hint="Check that it is a description.")
    text = _WIDE_SPACES.sub(" ", _decode(data)).replace("\ufeff", "").rstrip("\x1a")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    too_deep = InputError("the TOML is nested too deeply", hint="Check that it is a description.")
    # The TOML parser's memory grows with the square of a dotted key's length.
    if any(len(_KEY_DOT.findall(line)) > limits.NESTING for line in text.split("\n")):
        raise too_deep
    try:
        tables: dict[str, object] = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}", hint=_advice(text, str(error))) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise InputError("a number has too many digits", hint="Check the modulus.") from None
    return tables


def _decode(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        if encoding:
            raise InputError("the file is not text", hint="Save it as UTF-8.") from None
        # A wrong guess is harmless: outside comments, the parsers refuse letters beyond ASCII.
        return data.decode("cp1252", errors="replace")


def _advice(text: str, message: str) -> str:
    position = re.search(r"at line (\d+)", message)
    line = text.rstrip("\n").split("\n")[int(position[1]) - 1 if position else -1 :][:1]
    if line and re.search("[\u2018\u2019\u201c\u201d]", line[0]):
        return 'The line has curly quotes. Use straight ones: "...".'
    if line and "\\" in line[0]:
        return "A backslash starts an escape between double quotes. Use single quotes."
    return 'Each line is a [table] or key = value, with text in quotes: modulus = "2^255 - 19".'
