"""What a column's name says about it, in a file's header or in a DataFrame."""

import re
from collections import Counter
from collections.abc import Sequence


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_NUMBER = r"([ _.-]?(id|no|nr|num|number|index|idx|name|code))?"
_UNIT = r"([mnuµ]s|m?sec|(milli|micro|nano)?seconds|millis|micros)"
_LABEL_NAMES = frozenset({"label", "labels", "class", "classes", "classlabel", "classval", "target", "category", "y"})
PANDAS_INDEX = _pattern(r"|unnamed: \d+")
ID_NAME = _pattern(r"index|idx|row|(.*[ _.-])?id|(?-i:.*[a-z]I[dD])")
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
TIME_HINT = _pattern(r"time|stamp|clock|epoch|utc|unix|millis|micros|elapsed")  # anywhere in a name
_CHANNEL_NAME = _pattern(
    r"([agmw]?[ _.-]?[xyz]([ _-]axis)?|.*[a-z\d][ _.-][xyz]|(acc(?!ount)|gyr|mag|emg|eeg|roll|pitch|yaw).*"
    r"|(ch|chan|channel|dim|dimension|var|axis|sensor)[ _.-]?\d+)( ?[(\[].*)?"
)
_STEP_NAME = _pattern(
    r"(t|h|step|time|hour|day|week|month|lag)?[ _]?-?\d.*"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun).*"
)
LONG_KEYS = ["series", "step"]  # how the header of a long table from `write_series` begins
RATE_KEY = "sample_rate_hz"
SPREAD_KEYS = ["label", "label_source", "label_confidence", RATE_KEY, "group"]  # as `tsinsight label` writes them
MANY_COLUMNS = 32  # few sensors have more channels, and few series fewer steps


def step_names(length: int) -> list[str]:
    """Name the steps as `write_series` does. A header of these alone states that there are no labels."""
    return [f"t{step}" for step in range(length)]


def is_label_name(cell: str) -> bool:
    return re.sub(r"[\s_-]", "", cell).lower() in _LABEL_NAMES


def is_class_label(cell: str) -> bool:
    """As `is_label_name`, but for y, which may be a coordinate."""
    return is_label_name(cell) and cell.lower() != "y"


def is_class_name(name: str) -> bool:
    return is_class_label(name) or bool(CLASS_NAME.fullmatch(name))


def is_reserved_name(name: str) -> bool:
    """Whether a channel of this name would be taken for labels or people even below our own header."""
    return is_class_name(name) or name in (*LONG_KEYS, *SPREAD_KEYS[:-1]) or bool(PERSON_NAME.fullmatch(name))


def is_id_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (ID_NAME, SERIES_NAME, GROUP_NAME))


def is_time_name(name: str) -> bool:
    """Whether the name alone makes a column the time. One such as reaction_time may be a channel."""
    return bool(TIME_NAME.fullmatch(name)) and (not name.lower().endswith("_time") or name.lower() == "date_time")


def is_key_name(name: str) -> bool:
    """Whether the name is that of labels, ids or times."""
    return is_class_name(name) or is_id_name(name) or is_time_name(name)


def is_channel_name(name: str) -> bool:
    return bool(_CHANNEL_NAME.fullmatch(name))


def are_numbered(names: Sequence[str]) -> bool:
    """Whether at least half of the names, and at least two, differ from another only in a number."""
    stems = Counter(re.sub(r"[-+]?\d[\d.,]*", "", name) for name in names if any(map(str.isdigit, name)))
    return sum(count for count in stems.values() if count > 1) >= max(2, len(names) / 2)


def are_channels(names: Sequence[str]) -> bool:
    return 2 * sum(map(is_channel_name, names)) > len(names)


def are_steps(names: Sequence[str]) -> bool:
    """Whether the names are those of a series' steps: t0, t1, ..., months, the alphabet, or many numbered ones."""
    if len(names) > MANY_COLUMNS and are_numbered(names):
        return not are_channels(names)
    return sum(bool(_STEP_NAME.fullmatch(name)) for name in names) > max(1, len(names) / 2) or "qrs" in "".join(names)
