"""What a StationXML file says of miniSEED's channels: sensitivity, place and direction."""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree import ElementTree

from swaylab.base.errors import InputError
from swaylab.records.formats.directions import Direction, from_angles
from swaylab.records.formats.fields import FETCH_AGAIN

_SENSITIVITY = "{*}Response/{*}InstrumentSensitivity/"


class Sensor(NamedTuple):
    codes: tuple[str, ...]
    since: float
    until: float
    counts_per_unit: float | None
    unit: str
    description: str
    direction: Direction


def _number(element: ElementTree.Element, path: str) -> float | None:
    text = element.findtext(path, "").strip()
    return float(text) if text else None


def _moment(text: str | None, default: float) -> float:
    if not text:
        return default
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def sensors(files: Iterable[bytes]) -> Iterator[Sensor]:
    for data in files:
        if b"FDSNStationXML" not in data[:4000]:
            continue
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError as error:
            raise InputError(f"the StationXML beside it cannot be read ({error}); {FETCH_AGAIN}") from None
        for network in root.iterfind("{*}Network"):
            for station in network.iterfind("{*}Station"):
                for channel in station.iterfind("{*}Channel"):
                    location = channel.get("locationCode", "").strip(" -")
                    yield Sensor(
                        (network.get("code", ""), station.get("code", ""), location, channel.get("code", "")),
                        _moment(channel.get("startDate"), -math.inf),
                        _moment(channel.get("endDate"), math.inf),
                        _number(channel, _SENSITIVITY + "{*}Value"),
                        channel.findtext(_SENSITIVITY + "{*}InputUnits/{*}Name", "").strip(),
                        " ".join(channel.findtext("{*}Description", "").split()),
                        from_angles(_number(channel, "{*}Azimuth"), _number(channel, "{*}Dip")),
                    )
