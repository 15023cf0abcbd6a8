"""How noisy a specimen's readings are, judged from the readings themselves as they come."""

# Readings have cleared their noise once there are so many, with so many times its power in the force and in
# the displacement.
FEWEST, CLEAR = 16, (5.0, 30.0)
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
        self.force, self._displacement, self._tracking = Signal(), Signal(), Signal()
        self.cleared, self._count, self._steady = False, 0, 0.0

    def steadied(self, force: float, command: float, measured: float, rate: float) -> float:
        """Note a reading, and return the likeliest displacement.

        Noise in it would soften the learned law, and a hysteretic law would take each jitter for a reversal.
        So the measurement counts only as far as it leaves the command by more than noise (a Wiener gain),
        and a small move against the commanded `rate` is not made.
        """
        tracking, self._count = self._tracking, self._count + 1
        tracking.add(measured - command)
        gain = 1 - tracking.noise / tracking.squares if tracking.squares > tracking.noise else 0.0
        displacement = command + gain * (measured - command)
        self.force.add(force)
        self._displacement.add(displacement)
        if not self.cleared and self._count >= FEWEST:
            signals = zip((self.force, self._displacement), CLEAR, strict=True)
            self.cleared = all(signal.squares > ratio * signal.noise for signal, ratio in signals)
        move = displacement - self._steady
        if move * rate >= 0 or move * move > JITTER**2 * self._displacement.noise / self._count:
            self._steady = displacement
        return self._steady
