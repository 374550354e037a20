"""Users' text in C source: the model's name, and labels that stay text whatever they hold."""

import re
import string
from pathlib import Path

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
# Without ? there is no trigraph, and without * no end of a comment.
_PLAIN = set((string.ascii_letters + string.digits + string.punctuation + " ").encode()) - set(b'"\\?*')


def choose_name(name: object, file: Path) -> str:
    """None stands for the nearest thing to the file's name that C allows."""
    if name is None:
        words = "_".join(re.findall("[A-Za-z0-9]+", file.stem))
        return words if _NAME.fullmatch(words) else f"model_{words}".rstrip("_")
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            "The name begins the header's C identifiers, so it must be an ASCII letter followed by letters, digits "
            f"and underscores, such as 'wand'; not {name!r}."
        )
    return name


def encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def literal(text: str) -> str:
    """In UTF-8, and safe inside a comment too. An octal escape ends after three digits, which a hex one does not."""
    return '"' + "".join(chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in encode(text)) + '"'
