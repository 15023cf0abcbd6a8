"""The simulator against the textbook and against OpenSeesPy, under El Centro."""

from support import markdown
from support.simulator_errors import EL_CENTRO, TEXTBOOK_INCHES, drift_error, spectrum_error

import swaylab

if __name__ == "__main__":
    markdown(["Period (s)", "Error in peak"], ([T, f"{spectrum_error(T):.3%}"] for T in TEXTBOOK_INCHES))
    (record,) = swaylab.read(EL_CENTRO).signals.values()
    cases = [(spring, n) for spring in ("bilinear", "bouc-wen", "menegotto-pinto") for n in (3, 10)]
    results = ((*case, *drift_error(*case, record.values, record.dt)) for case in cases)
    print()
    markdown(
        ["Spring", "Stories", "Largest error in peak drift", "Ductility"],
        ([spring, n, f"{error:.3%}", f"{ductility:.1f}"] for spring, n, error, ductility in results),
    )
