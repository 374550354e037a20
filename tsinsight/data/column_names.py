"""What a column's name says about it, in a file's header or in a DataFrame."""

import re
from collections.abc import Sequence


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NUMBER = r"([ _.-]?(id|no|nr|num|number|index|idx|name|code))?"
_UNIT = r"([mnuµ]s|m?sec|(milli|micro|nano)?seconds|millis|micros)"
_LABEL_NAMES = frozenset({"label", "labels", "class", "classes", "classlabel", "classval", "target", "category", "y"})
PANDAS_INDEX = _pattern(r"|unnamed: \d+")
ID_NAME = _pattern(r"index|idx|row|(.*[ _.-])?id")
CLASS_NAME = _pattern(rf"(activity|action|gesture|exercise|movement|label|class){_NUMBER}")
PERSON_NAME = _pattern(rf"(subj(ect)?|user|participant|patient|person|speaker|volunteer|wearer){_NUMBER}")
GROUP_NAME = _pattern(rf"{PERSON_NAME.pattern}|(session|group){_NUMBER}")
SERIES_NAME = _pattern(
    rf"(series|rec(ord(ing)?)?|instances?|case|sample|trial|run|rep(etition)?|seq(uence)?|segment|window|file){_NUMBER}"
)
TIME_NAME = _pattern(
    rf"(date|time|date.?time|time.?(stamp|step|point)s?|step)( ?[(\[_]\D*)?|(?-i:t)|frame|tick|epoch|elapsed\D*"
    rf"|\w+_time(stamp)?|(t|time|timestamp)[ _(\[]*(s|{_UNIT})[)\]]?|{_UNIT}(_elapsed)?"
)
_CHANNEL_NAME = _pattern(
    r"[agmw]?[ _.-]?[xyz]([ _-]axis)?|.*[a-z\d][ _.-][xyz]|(acc|gyr|mag|emg|eeg|roll|pitch|yaw).*"
    r"|(ch|chan|channel|dim|dimension|var|axis|sensor)[ _.-]?\d+"
)
_STEP_NAME = _pattern(
    r"(t|h|step|time|hour|day|week|month|lag)?[ _]?-?\d.*"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun).*"
)
MANY_COLUMNS = 32  # few sensors have more channels, and few series fewer steps


def is_label_name(cell: str) -> bool:
    return re.sub(r"[\s_-]", "", cell).lower() in _LABEL_NAMES


def is_class_label(cell: str) -> bool:
    """As `is_label_name`, but for y, which may be a coordinate."""
    return is_label_name(cell) and cell.lower() != "y"


def are_numbered(names: Sequence[str]) -> bool:
    """Whether at least half of the names, and at least two, hold a digit."""
    return sum(any(map(str.isdigit, name)) for name in names) >= max(2, len(names) / 2)


def are_channels(names: Sequence[str]) -> bool:
    return 2 * sum(bool(_CHANNEL_NAME.fullmatch(name)) for name in names) > len(names)


def are_steps(names: Sequence[str]) -> bool:
    """Whether the names are those of a series' steps: t0, t1, ..., months, the alphabet, or many numbered ones."""
    if len(names) > MANY_COLUMNS and are_numbered(names):
        return not are_channels(names)
    return sum(bool(_STEP_NAME.fullmatch(name)) for name in names) > max(1, len(names) / 2) or "qrs" in "".join(names)
