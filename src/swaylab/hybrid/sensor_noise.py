"""How noisy a specimen's readings are, judged from the readings themselves as they come."""

# Readings have cleared their noise once there are so many, with so many times its power.
FEWEST, CLEAR = 16, 30.0
# A move of up to so many standard deviations may be noise.
JITTER = 5.0


class Signal:
    """Sums of squares of a signal, and of the white noise in it."""

    def __init__(self) -> None:
        self.squares = self.noise = self.peak = 0.0
        self._earlier = (0.0, 0.0, 0.0)

    def add(self, x: float) -> None:
        last, second, third = self._earlier
        # A third difference all but removes the signal, and has 20 times the noise's power.
        self.noise += (x - 3 * last + 3 * second - third) ** 2 / 20
        self.squares, self.peak, self._earlier = (
            self.squares + x * x,
            max(self.peak, abs(x)),
            (x, last, second),
        )


class SensorNoise:
    def __init__(self) -> None:
        self.force, self.displacement = Signal(), Signal()
        self.cleared, self._count, self._steady = False, 0, 0.0

    def steadied(self, force: float, displacement: float, rate: float) -> float:
        """Note a reading. Its displacement is held if it runs against the commanded `rate` by mere noise.

        A hysteretic law would take each such move for a reversal, and lose force by it.
        """
        self.force.add(force)
        self.displacement.add(displacement)
        self._count += 1
        if not self.cleared and self._count >= FEWEST:
            self.cleared = all(x.squares > CLEAR * x.noise for x in (self.force, self.displacement))
        move = displacement - self._steady
        if move * rate >= 0 or move * move > JITTER**2 * self.displacement.noise / self._count:
            self._steady = displacement
        return self._steady
