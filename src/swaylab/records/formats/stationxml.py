"""The sensitivities of a StationXML file, which turn miniSEED's counts into motion."""

import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple
from xml.etree import ElementTree

from swaylab.errors import InputError
from swaylab.records.formats.fields import FETCH_AGAIN


class Sensitivity(NamedTuple):
    codes: tuple[str, ...]
    since: float
    until: float
    counts_per_unit: float
    unit: str


def _moment(text: str | None, default: float) -> float:
    if not text:
        return default
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def sensitivities(files: Iterable[bytes]) -> Iterator[Sensitivity]:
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
                    stated = channel.find("{*}Response/{*}InstrumentSensitivity")
                    if stated is None:
                        continue
                    location = channel.get("locationCode", "").strip(" -")
                    yield Sensitivity(
                        (network.get("code", ""), station.get("code", ""), location, channel.get("code", "")),
                        _moment(channel.get("startDate"), -math.inf),
                        _moment(channel.get("endDate"), math.inf),
                        float(stated.findtext("{*}Value", "nan")),
                        stated.findtext("{*}InputUnits/{*}Name", "").strip(),
                    )
