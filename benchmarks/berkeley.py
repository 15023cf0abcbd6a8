"""A 13-story building in Berkeley, fitted from the agency's zip and then simulated on that zip."""

from support import markdown
from support.berkeley_fit import DIRECTIONS, figures


def row(direction):
    hertz, r2, departure = figures(direction)
    return [
        direction,
        ", ".join(f"{f:.2f}" for f in hertz),
        f"{min(r2):.2f} to {max(r2):.2f}",
        f"{departure:.1%}",
    ]


if __name__ == "__main__":
    markdown(["Direction", "Modes (Hz)", "R2", "simulate against the fit"], map(row, DIRECTIONS))
