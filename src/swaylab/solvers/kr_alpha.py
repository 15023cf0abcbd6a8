"""The explicit KR-alpha integrator (Kolay and Ricles, 2014), which is stable at any step.

With q the net force, and y* = (1 - af) y[n] + af y[n-1]:

    v[n] = v[n-1] + h A1 a[n-1]
    u[n] = u[n-1] + h v[n-1] + h^2 A2 a[n-1]
    M (I - A3) a[n] = q* - M A3 a[n-1]
"""

from typing import Any, Self

import numpy as np

from swaylab.mechanics.assembly import Assembly, Motion
from swaylab.mechanics.lanes import ByDof, Inputs, Lanes
from swaylab.mechanics.maps import Dense
from swaylab.mechanics.modes import Linearised
from swaylab.solvers.stepper import StepInputs, Stepper

# The motion, whose acceleration is q / M, and the acceleration a of the equations above.
Carried = tuple[Motion, ByDof]


class KrAlpha(Stepper):
    af: Any
    a1: Dense
    a2: Dense
    from_balance: Dense
    from_last: Dense

    @classmethod
    def of(cls, matrices: Linearised, h: float, spectral_radius: float = 1.0) -> Self:
        """For steps of `h` on a system with about these matrices. A radius of 1 adds no damping."""
        rho, (mass, damping, stiffness) = spectral_radius, matrices
        am, af = (2 * rho - 1) / (rho + 1), rho / (rho + 1)
        gamma, beta = 0.5 - am + af, (1 - am + af) ** 2 / 4
        foreseen = gamma * h * damping + beta * h**2 * stiffness
        a1 = np.linalg.solve(mass + foreseen, mass)
        a3 = np.linalg.solve(mass + foreseen, am * mass + af * foreseen)
        from_balance = np.linalg.inv(np.eye(len(mass)) - a3)
        return cls(np.array(af), *map(Dense.of, (a1, (0.5 + gamma) * a1, from_balance, from_balance @ a3)))

    def init(self, state: Motion) -> Carried:
        return state, state.a

    def step(self, system: Assembly, carried: Carried, inputs: StepInputs, t: Lanes, h: Lanes) -> Carried:
        return self.correct(system, self.predict(carried, h), inputs.after, t + h, h)

    def state(self, carried: Carried) -> Motion:
        return carried[0]

    def predict(self, carried: Carried, h: Lanes) -> Carried:
        """The next displacement and velocity, which need no force. A hybrid test commands the first."""
        last, a = carried
        return last._replace(u=last.u + h * last.v + h**2 * self.a2(a), v=last.v + h * self.a1(a)), a

    def correct(self, system: Assembly, carried: Carried, inputs: Inputs, t: Lanes, h: Lanes) -> Carried:
        (u, v, before, links), a = carried
        now, links = system.accelerate(links, u, v, inputs, t, h)
        return Motion(u, v, now, links), self.from_balance(
            (1 - self.af) * now + self.af * before
        ) - self.from_last(a)
