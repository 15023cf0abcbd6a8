"""The records of one structure whose modes are sought together."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from swaylab.base.errors import InputError, Notice, listed
from swaylab.records.channels import Channels
from swaylab.records.record import Record

if TYPE_CHECKING:
    from swaylab.mechanics.structures.base import Structure

# What the readers call the columns of a table with no header, and of an array.
_NUMBERED = re.compile(r"(.*/)?(column\d+|.*\[\d+\])")
BY_STUDY = "a study, with `from` in each entry of records.train"


@dataclass(frozen=True)
class Campaign:
    """One record a setup, each on one clock. `unused` names the channels that were passed over.

    A study also gives the `structure`, the `places` of the channels, and a `band` to search.
    """

    name: str
    records: Sequence[Record]
    unused: Sequence[str] = ()
    notices: Sequence[Notice] = ()
    structure: "Structure | None" = None
    places: Channels = field(default_factory=dict)
    band: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if loose := untied([record.signals.keys() for record in self.records]):
            raise InputError(
                f"{self.records[loose[0]].name} shares no channel with {self.records[0].name}, so no "
                "reference ties their shapes; give a sensor that stayed in place one name in both, in the "
                f"files or in {BY_STUDY}; files that were recorded together go in one folder"
            )
        kinds: dict[str, str | None] = {}
        for record in self.records:
            for name, signal in record.signals.items():
                if kinds.setdefault(name, signal.quantity) != signal.quantity:
                    raise InputError(
                        f"{record.name}: channel {name!r} holds {signal.quantity or 'no stated quantity'}, "
                        f"but {kinds[name] or 'no stated quantity'} in another setup; give them like units"
                    )

    def without_dead_references(self) -> Self:
        """A reference that failed in one setup would pass there for a node of every mode."""
        dead = [
            {name for name, s in record.signals.items() if not np.ptp(s.values)} for record in self.records
        ]
        alive = {
            n for record, own in zip(self.records, dead, strict=True) for n in record.signals.keys() - own
        }
        records = []
        for record, own in zip(self.records, dead, strict=True):
            kept = {name: signal for name, signal in record.signals.items() if name not in own & alive}
            if len(kept) < len(record.signals) and alive.isdisjoint(kept.keys() & self.references):
                raise InputError(
                    f"{record.name}: the reference {listed(sorted(own & alive), 6)} never changes, so "
                    "nothing ties this setup to the others; leave the setup out"
                )
            records.append(replace(record, signals=kept))
        return replace(self, records=records)

    @property
    def channels(self) -> list[str]:
        """In the study's order, or else as they first appear."""
        found = dict.fromkeys(name for record in self.records for name in record.signals)
        return list(dict.fromkeys([*(name for name in self.places if name in found), *found]))

    @property
    def references(self) -> list[str]:
        uses = Counter(name for record in self.records for name in record.signals)
        return [name for name in self.channels if uses[name] > 1]

    @property
    def warnings(self) -> list[Notice]:
        return [*self.notices, *(notice for record in self.records for notice in record.warnings)]


def untied(names: Sequence[Collection[str]]) -> list[int]:
    """The setups that no chain of shared channels leads to from the first."""
    reached, left = set(names[0]), list(range(1, len(names)))
    while tied := [index for index in left if not reached.isdisjoint(names[index])]:
        reached.update(name for index in tied for name in names[index])
        left = [index for index in left if index not in tied]
    return left


def numbered(record: Record) -> bool:
    """Whether its channels are known only by their columns, which say nothing of where a sensor stood."""
    return all(_NUMBERED.fullmatch(name) for name in record.signals)
