"""The estimates in a result.json, and how far those of two releases lie apart."""

import numpy as np


def estimates(result):
    """Each parameter's and mode's value, low and high, by name."""
    found = dict(result["parameters"])
    for number, mode in enumerate(result["modes"], 1):
        found |= {f"mode {number} {key}": mode[key] for key in ("frequency_hz", "damping_ratio")}
    return {name: [estimate[key] for key in ("value", "low", "high")] for name, estimate in found.items()}


def held_out(result):
    """The R2 of each test record and channel."""
    return {f"{s['record']}, {s['channel']}": s["r2"] for s in result["scores"] if s["split"] == "test"}


def differences(before, after):
    """For each estimate that had an interval: its move, in half-widths, and the change in that width."""
    moves = {}
    for name, (value, low, high) in before.items():
        if low is not None and high > low:
            now, now_low, now_high = np.array(after[name], float)
            moves[name] = abs(now - value) / ((high - low) / 2), abs((now_high - now_low) / (high - low) - 1)
    return moves
