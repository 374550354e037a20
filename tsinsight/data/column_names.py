"""What a column's name says about it, in a file's header or in a DataFrame."""

import re

_LABEL_NAMES = frozenset({"label", "labels", "class", "classes", "classlabel", "classval", "target", "category", "y"})
PANDAS_INDEX = re.compile(r"|unnamed: \d+", re.IGNORECASE)
ID_NAME = re.compile(r"index|idx|row|(.*[ _.-])?id", re.IGNORECASE)
TIME_NAME = re.compile(r"(date|time|date.?time|time.?stamp|time.?step|step)( ?[(\[_]\D*)?", re.IGNORECASE)


def is_label_name(cell: str) -> bool:
    return re.sub(r"[\s_-]", "", cell).lower() in _LABEL_NAMES
