"""The study file."""

import pkgutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from swaylab.base.errors import InputError, blamed_on, suggestion
from swaylab.mechanics.structures import structure_from_table
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.matrices.files import located
from swaylab.methods import METHODS
from swaylab.models.base import Method
from swaylab.records.channels import Channel, Channels, RecordOptions
from swaylab.records.entries import RecordEntry, Records
from swaylab.study.refit import refitted

HYBRID_TABLES = ("specimen", "actuator", "loop", "link", "coupling", "updating")
# These may also be written several times, as [[specimen]].
REPEATED_TABLES = ("specimen", "actuator", "coupling")
TABLES = ("structure", "channels", "records", "method", *HYBRID_TABLES)
MAX_BYTES = 2_000_000


@dataclass(frozen=True)
class Study:
    """A study as written: its channels' roles and quantities may still be open.

    `earlier` is the saved model that its structure was taken from, if any. If that fit knew no mass, the
    structure is `per_unit_mass`.
    """

    path: Path
    structure: Structure | None
    channels: Channels
    options: RecordOptions
    train: tuple[RecordEntry, ...]
    test: tuple[RecordEntry, ...]
    method: Method
    hybrid_tables: Mapping[str, Any] = field(default_factory=dict)
    earlier: Path | None = None
    per_unit_mass: bool = False
    modes: tuple[Path, ...] = ()

    @property
    def folder(self) -> Path:
        return self.path.parent


def read_study(path: Path) -> Study:
    with blamed_on(path):
        tables = _tables(path)
        structure, earlier, per_unit_mass = None, None, False
        if {"from", "refit"} & tables.get("structure", {}).keys():
            structure, earlier, per_unit_mass = refitted(tables["structure"], path.parent)
        elif "structure" in tables:
            structure = structure_from_table(located(tables["structure"], path.parent))
        channels = {
            name: Channel.from_table(table, f"channels.{name}")
            for name, table in tables.get("channels", {}).items()
        }
        for name, channel in channels.items():
            if structure and channel.floor and not structure.resolved(channel).floor:
                raise InputError(f'channels.{name}: at = {channel.at} needs its unit, as in "{channel.at} m"')
        records = Records.from_table(tables.get("records", {}), "records")
        options = records.options
        hybrid = {key: tables[key] for key in HYBRID_TABLES if key in tables}
        train, test, method = records.train, records.test, _method(tables.get("method", {}))
        study = Study(path, structure, channels, options, train, test, method, hybrid, earlier, per_unit_mass)
        return replace(study, modes=records.modes)


def _tables(path: Path) -> dict[str, dict[str, Any]]:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"is over {MAX_BYTES // 10**6} MB, too large for a study; give the .toml file")
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError("is not UTF-8 text; save the study as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'is not valid TOML: {error}; text and values with units go in straight quotes, as in "3000 kg", '
            "and paths use forward slashes"
        ) from None
    for key, table in tables.items():
        if key not in TABLES:
            raise InputError(f"unrecognised table or key {key!r}; {suggestion(key, TABLES)}")
        several = key in REPEATED_TABLES and isinstance(table, list) and table
        if not all(isinstance(one, dict) for one in (table if several else [table])):
            raise InputError(f"{key} must be a table: write [{key}] with its keys below it")
    return tables


def _method(table: dict[str, Any]) -> Method:
    name = str(table.get("name", "grey-box")).lower()
    if name not in METHODS:
        raise InputError(f"method.name: there is no {name!r}; {suggestion(name, METHODS)}")
    options = {key: value for key, value in table.items() if key != "name"}
    return pkgutil.resolve_name(METHODS[name]).from_table(options, "method")
