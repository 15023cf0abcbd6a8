"""Keep compiled programs from one command to the next. JAX reads these variables when it is imported."""

import contextlib
import os
import tempfile
import warnings
from pathlib import Path


def keep_compiled_programs() -> None:
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        # With no home, or no folder to write to, every command compiles afresh.
        with contextlib.suppress(OSError, RuntimeError):
            folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "swaylab"
            # The files hold machine code, so no other user may write there.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
    # By default JAX keeps only what took a second to compile, and most of ours take less.
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # A full disk or a damaged entry costs only the time to compile.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
