"""A named share of a model's stiffness or mass, with a factor to update."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from numpy.typing import ArrayLike
from pydantic import Field

from swaylab.base.settings import Keys, in_si
from swaylab.mechanics.parameters import Given, Parameterised, Spec, Unknown, Value
from swaylab.mechanics.structures.matrices.matrix import (
    MassMatrix,
    Matrix,
    StiffnessMatrix,
    is_semi_definite,
)

# From half to twice what was modelled.
TOLERANCE = "100%"


class Part(Parameterised):
    """A share of the `stiffness_matrix` or the `mass_matrix` of `Matrices`, which its `factor` multiplies.

    The factor is 1 as modelled. It is fitted, and unless it has a `tolerance` is expected between 0.5 and 2.
    With `slope_at`, the matrices are no shares but derivatives by the factor, and the whole is that at this
    value of the factor.

    >>> upper = swaylab.Part(name="upper", stiffness_matrix=[[1e6, -1e6], [-1e6, 1e6]])
    """

    name: str = Field(pattern=r"^[\w -]+$", max_length=60)
    stiffness_matrix: StiffnessMatrix | None = None
    mass_matrix: MassMatrix | None = None
    factor: Annotated[Value, Spec("", "factor", positive=True)] = Unknown()
    slope_at: float | None = Field(None, gt=0, allow_inf_nan=False)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            name: str,
            stiffness_matrix: ArrayLike | Keys | None = ...,
            mass_matrix: ArrayLike | Keys | None = ...,
            factor: Given = ...,
            slope_at: float | None = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        factor = table.get("factor", "unknown")
        if isinstance(factor, Unknown):
            factor = {key: hint for key, hint in vars(factor).items() if hint is not None}
        if isinstance(factor, str) and factor.strip().lower() == "unknown":
            factor = {}
        if isinstance(factor, Mapping):
            low, high = (in_si(factor.get(key, 1), "") for key in ("min", "max"))
            usual = low if low > 1 else min(high, 1)
            factor = {"value": usual, "tolerance": TOLERANCE, **factor}
        return {**table, "factor": factor}

    def model_post_init(self, context: object) -> None:
        if not any(matrix and matrix.sparse.nnz for matrix in (self.stiffness_matrix, self.mass_matrix)):
            raise ValueError(f"part {self.name!r} needs a stiffness_matrix or a mass_matrix that is not zero")

    @property
    def modelled(self) -> float:
        """The factor that the whole already holds."""
        return self.slope_at or 1.0


def check_shares(whole: Matrix, parts: Sequence[Part], key: str) -> None:
    """Refuse a part whose matrix `key` is no share of the whole."""
    shares = {}
    for part in parts:
        if (matrix := getattr(part, key)) is None:
            continue
        name = matrix.named(f"part.{part.name}.{key}")
        if len(matrix) != len(whole):
            raise ValueError(
                f"{name} has {len(matrix)} rows, but {whole.named(key)} has {len(whole)}; write each part "
                "on all the degrees of freedom"
            )
        if part.slope_at is None:
            shares[name] = matrix.sparse
            if not is_semi_definite(matrix.sparse, abs(whole.sparse) + abs(matrix.sparse)):
                raise ValueError(f"{name} must be positive semi-definite; check its signs")
    # One factorisation clears parts that do not overlap.
    if shares and not is_semi_definite(whole.sparse - sum(shares.values()), whole.sparse):
        for name, share in shares.items():
            if not is_semi_definite(whole.sparse - share, whole.sparse):
                raise ValueError(
                    f"{name} exceeds the whole, {whole.named(key)}; check the units, and that the whole "
                    "includes every part"
                )
