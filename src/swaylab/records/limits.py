"""The largest input that is read. Past these a file is refused before it is unpacked."""

from swaylab.base.errors import InputError

SAMPLES = 250_000_000
CHANNELS = 4096
BYTES = 2_000_000_000
FILES = 10_000
NESTING = 3


def check_samples(count: float) -> None:
    if count > SAMPLES:
        raise InputError(f"holds {count:,.0f} samples, past the limit of {SAMPLES:,}; split the record")


def check_channels(count: int) -> None:
    if count > CHANNELS:
        raise InputError(
            f"holds {count:,} channels, past the limit of {CHANNELS:,}; keep those you need, one to a column"
        )


def check_bytes(count: int) -> None:
    if count > BYTES:
        raise InputError(f"holds {count:,} bytes unpacked, past the limit of {BYTES:,}; split the record")


def check_files(count: int) -> None:
    if count > FILES:
        raise InputError(f"holds more than the limit of {FILES:,} files; keep one event to a zip or folder")
