"""Dates and times of day as seconds since 1970.

A time with no zone is taken as it reads. One with no date falls on the first day of 1970.
"""

import re
from datetime import UTC, datetime, timedelta

DAY = 86400
_ORIGIN = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONES = {"utc": 0, "gmt": 0, "z": 0, "cet": 1, "cest": 2, "jst": 9, "hst": -10, "akst": -9, "akdt": -8}
_ZONES |= {"pst": -8, "pdt": -7, "mst": -7, "mdt": -6, "est": -5, "edt": -4}
_TIME = re.compile(
    r"(?<!\d)(\d\d?): ?(\d\d?): ?(\d\d?(?:[.,]\d*)?)(?![\d.]*[x*])\s*([ap]m)?\s*"
    r"(?:(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?\b|([a-z]+))?"
)


def on_day(year: float, month: float, day: float) -> float | None:
    """Midnight of a date, if there is such a date."""
    try:
        return datetime(int(year), int(month), int(day), tzinfo=UTC).timestamp() if year > 1900 else None
    except (ValueError, OverflowError):
        return None


def on_day_of_year(year: float, day: float) -> float | None:
    """Midnight of a day that is counted from 1 on New Year's Day."""
    new_year = on_day(year, 1, 1)
    return new_year + DAY * (day - 1) if new_year is not None and 1 <= day <= 366 else None


def date_in(text: str, month_first: bool | None = None) -> float | None:
    """Midnight of the date in a text. 01/03/2024 is no date unless its order is known."""
    text = text.lower()
    if found := re.search(r"(?<!\d)(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)(?!\d)", text):
        return on_day(*map(int, found.groups()))
    names = "|".join(_MONTHS)
    if found := re.search(rf"(?<!\d)(\d\d?)[-. ]+({names})[a-z]*[-., ]+(\d{{4}})", text):
        return on_day(int(found[3]), _MONTHS.index(found[2]) + 1, int(found[1]))
    if found := re.search(rf"({names})[a-z.]* +(\d\d?),? +(\d{{4}})", text):
        return on_day(int(found[3]), _MONTHS.index(found[1]) + 1, int(found[2]))
    found = re.search(r"(?<![\d.])(\d\d?)([-/.]) ?(\d\d?)\2(\d{4}|\d\d)(?!\d)", text)
    # With a year of two digits, the year may come first as well.
    if not found or (month_first is None and len(found[4]) == 2):
        return None
    first, second, year = int(found[1]), int(found[3]), int(found[4])
    if month_first is None:
        if found[2] != "." and first != second and max(first, second) <= 12:
            return None
        month_first = second > 12
    if year < 100:
        year += 1900 if year + 2000 > datetime.now(UTC).year else 2000
    return on_day(year, first, second) if month_first else on_day(year, second, first)


def moment_in(text: str, month_first: bool | None = None) -> float | None:
    """The time of day in a text, on its date if it has one. None unless it is whole to the second."""
    found = _TIME.search(text.lower())
    if not found:
        return None
    hours = int(found[1]) % 12 + 12 * (found[4] == "pm") if found[4] else int(found[1])
    seconds = 3600 * hours + 60 * int(found[2]) + float(found[3].replace(",", "."))
    ahead = _ZONES.get(found[8], 0) * 3600
    if found[5]:
        ahead = int(found[5] + "1") * (3600 * int(found[6]) + 60 * int(found[7] or 0))
    date = date_in(f"{text[: found.start()]} {text[found.end(3) :]}", month_first)
    return (seconds - ahead) % DAY if date is None else date + seconds - ahead


def is_dated(moment: float) -> bool:
    return abs(moment) > 30 * DAY


def written(moment: float) -> str | None:
    """As ISO 8601 has it: 2018-01-04T10:39:00.250, or the time of day alone."""
    if not abs(moment) < 1e10:
        return None
    stamp = (_ORIGIN + timedelta(seconds=moment)).replace(tzinfo=None).isoformat(timespec="microseconds")
    stamp = stamp.removesuffix("000").removesuffix(".000")
    return stamp if is_dated(moment) else stamp.partition("T")[2]
