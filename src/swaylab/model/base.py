"""The contracts: a `Method` turns a `Problem` into a `Fit`, which holds a `Model`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from swaylab.errors import Notice
from swaylab.model.display import Section
from swaylab.model.results import Estimates, Mode, Score
from swaylab.records.channels import Channels, RecordOptions
from swaylab.records.record import Record
from swaylab.records.settings import Settings

if TYPE_CHECKING:
    from swaylab.mechanics.structures.base import Structure


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """What predicts. Holds NumPy arrays only.

    `channels` have their role and quantity resolved. `ranges` is the peak of each signal in training.
    """

    kind: ClassVar[str]
    channels: Channels
    options: RecordOptions = field(default_factory=RecordOptions)
    ranges: Mapping[str, float] = field(default_factory=dict)
    estimates: Estimates = field(default_factory=Estimates)
    modes: Sequence[Mode] = ()

    @abstractmethod
    def predict(self, inputs: Record) -> Record:
        """Run free from prepared inputs: one signal for each output channel, on the inputs' clock."""

    @abstractmethod
    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """What a subclass adds to this class, as JSON data and named numeric arrays."""

    @classmethod
    @abstractmethod
    def unpack(cls, data: dict[str, Any], arrays: Mapping[str, np.ndarray], **shared: Any) -> Self:
        """The inverse of `pack`. `shared` holds this class's fields."""

    def predict_after(self, lead_in: Record, inputs: Record) -> Record:
        """As `predict`, given the measured outputs of the first samples, which may set the initial state."""
        return self.predict(inputs)

    def explain(self, inputs: Mapping[str, Record]) -> Sequence[Section]:
        """What the model knows beyond its channels (story loops, drifts), for records by their label."""
        return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """All that a method may see. Test records are not here, so they can choose nothing.

    `train` is prepared: SI, on one clock a record, its signals named as in `channels`.
    `scratch` is a folder for checkpoints, if the caller has one.
    """

    structure: "Structure | None"
    channels: Channels
    train: Sequence[Record]
    options: RecordOptions = field(default_factory=RecordOptions)
    scratch: Path | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """What a method returns.

    `fitted` holds the method's own account of each training record, where that is more than
    `model.predict` can know: a fitted initial state, load or sensor offset.
    `details` are further entries of result.json. `scores` are added by `assess`, not by the method.
    """

    model: Model
    warnings: Sequence[Notice] = ()
    sections: Sequence[Section] = ()
    fitted: Sequence[Record] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    scores: Sequence[Score] = ()

    @property
    def parameters(self) -> Estimates:
        return self.model.estimates

    @property
    def modes(self) -> Sequence[Mode]:
        return self.model.modes


class Method(Settings, ABC):
    """Frozen settings with one `fit`. `name` is its name in a study."""

    name: ClassVar[str]
    seed: int = Field(0, ge=0, lt=2**32)

    @abstractmethod
    def check(self, problem: Problem) -> None:
        """Raise `InputError` if the channels, records or structure do not suit, before any work."""

    @abstractmethod
    def fit(self, problem: Problem) -> Fit: ...
