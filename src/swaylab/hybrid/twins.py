"""The `[updating]` table: computed twins of a specimen, and what they learn from it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveInt

from swaylab.base.errors import InputError, suggestion
from swaylab.base.settings import Keys, Settings
from swaylab.hybrid.mounting import Mounting
from swaylab.hybrid.specimen import Coupling, Specimen

MAX_TWINS = 64


class Updating(Settings):
    """Computed copies of a specimen, which take its law as it is learned during the test.

    Each of `twins` is a story, or a table of a specimen's keys of place. `specimen` numbers the one that they
    copy. `parameters` are those to learn, and each stays within `max_ratio` of its nominal value.

    >>> updating = swaylab.Updating(twins=[2, 3])
    """

    twins: tuple[Mounting, ...] = Field(min_length=1, max_length=MAX_TWINS)
    specimen: PositiveInt = 1
    parameters: tuple[str, ...] | None = None
    max_ratio: float = Field(3.0, gt=1, le=100)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            twins: Sequence[int | Keys],
            specimen: int = ...,
            parameters: Sequence[str] | None = ...,
            max_ratio: float = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if isinstance(twins := table.get("twins"), int | list | tuple | range):
            places = [twins] if isinstance(twins, int) else twins
            table["twins"] = [{"story": at} if isinstance(at, int | np.integer) else at for at in places]
        return table

    def check(self, specimens: Sequence[Specimen], couplings: Sequence[Coupling]) -> None:
        if self.specimen > len(specimens):
            raise InputError(f"updating.specimen is {self.specimen}, but there are only {len(specimens)}")
        if any(self.specimen in coupling.between for coupling in couplings):
            raise InputError(f"specimen {self.specimen} is coupled, so a twin cannot copy it; choose another")
        known = _learnable(specimens[self.specimen - 1])
        for name in self.parameters or ():
            if name not in known:
                raise InputError(
                    f"updating.parameters: {name!r} cannot be learned; {suggestion(name, known)}"
                )

    def learned(self, specimen: Specimen) -> list[str]:
        """The names of the parameters to learn. Unless it is named, a dashpot of zero stays so."""
        chosen = [name for name in _learnable(specimen) if name != "damping" or specimen.damping]
        return list(dict.fromkeys(chosen if self.parameters is None else self.parameters))

    def copies(self, specimen: Specimen) -> list[Specimen]:
        """The nominal twins. One on a story has the specimen's direction and plan, unless it has its own."""
        copies = []
        for twin in self.twins:
            kept = [key for key in ("direction", "plan") if twin.dofs is None and getattr(twin, key) is None]
            copies.append(specimen.model_copy(update={k: v for k, v in vars(twin).items() if k not in kept}))
        return copies


def _learnable(specimen: Specimen) -> list[str]:
    return [name for name, found in specimen.parameters().items() if found.role not in ("mass", "weight")]
