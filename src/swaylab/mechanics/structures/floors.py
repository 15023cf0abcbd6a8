"""Structures with one sway degree of freedom a floor, shaken by the ground or by forces on the floors."""

from collections.abc import Sequence

from swaylab.base.errors import InputError
from swaylab.mechanics.damping import DampingModel
from swaylab.mechanics.sensors import Of, Reading, Row, difference, reading_of
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Demand, output
from swaylab.records.channels import MOTIONS, Channel, Channels, inputs, outputs


class Floors(Assembled):
    damping_model: DampingModel | None = None
    # In a hybrid test: the nominal specimen is part of these values, and is subtracted from them.
    includes_specimen: bool = False

    def model_post_init(self, context: object) -> None:
        super().model_post_init(context)
        if self.damping_model:
            self.damping_model.check(self.dofs)

    @property
    def heights(self) -> Sequence[float | None]:
        return [None] * self.dofs

    @property
    def places(self) -> Sequence[str]:
        return [f"floor {floor}" for floor in range(1, self.dofs + 1)]

    def story_shear(self, story: int) -> Reading:
        """The elastic force in a story, counted from 0."""
        return {(Of.FORCE, story): 1.0}

    def probe(self, channel: Channel) -> Row:
        floor = (channel.floor or 1) - 1
        return difference({floor: 1.0}, {floor - 1: 1.0} if channel.of == "story" and floor else {})

    def reading(self, channel: Channel) -> Reading:
        if channel.measures == "force":
            return self.story_shear((channel.floor or 1) - 1)
        return reading_of(Of(MOTIONS.index(str(channel.measures))), self.probe(channel))

    def check(self, channels: Channels) -> None:
        grounds = [name for name in inputs(channels) if channels[name].at == "ground"]
        if len(grounds) > 1:
            raise InputError(f"channels {grounds[0]} and {grounds[1]} are both the ground; keep one")
        for name in [*inputs(channels), *outputs(channels)]:
            channel = channels[name]
            if problem := misused(channel, self.kind, range(1, self.dofs + 1), ground_moves=bool(grounds)):
                raise InputError(f"channels.{name}: {problem}")
            if channel.axis != (1, 0, 0) or any(channel.plan or ()):
                raise InputError(
                    f'channels.{name}: a {self.kind} moves along x alone; use kind = "building", or remove '
                    "direction and plan"
                )

    def default_inputs(self) -> dict[str, Channel]:
        return {"ground": Channel(quantity="acceleration", at="ground", role="input")}

    def default_outputs(self) -> dict[str, Channel]:
        channels = {}
        for at in range(1, self.dofs + 1):
            channels[f"floor.{at}.displacement"] = output("displacement", at, "relative")
            channels[f"floor.{at}.acceleration"] = output("acceleration", at, "absolute")
        return {**channels, **self.spring_outputs()}

    def spring_outputs(self) -> dict[str, Channel]:
        channels = {}
        for at, prefix in enumerate(self.springs(), 1):
            channels[f"{prefix}drift"] = output("displacement", at, "relative", of="story")
            channels[f"{prefix}force"] = output("force", at)
        return channels

    def demands(self) -> dict[str, Demand]:
        stories = list(self.springs()) or [f"story.{at}." for at in range(1, self.dofs + 1)]
        drifts, accelerations = {}, {}
        for at, (story, height) in enumerate(zip(stories, self.heights, strict=True), 1):
            drift, felt = (
                output("displacement", at, "relative", "story"),
                output("acceleration", at, "absolute"),
            )
            drifts[f"{story}drift"] = Demand(drift, "drift", height, story)
            accelerations[f"floor.{at}." * bool(story) + "acceleration"] = Demand(felt, "floor acceleration")
        return drifts | accelerations


def misused(channel: Channel, kind: str, levels: range, ground_moves: bool) -> str | None:
    """Why a channel has no place on a structure with these floors, if it has none."""
    floors = "floor 1" if len(levels) == 1 else f"a floor from {levels[0]} to {levels[-1]}"
    if channel.measures == "strain":
        return f"strain has no place on a {kind}"
    if channel.dofs or channel.weights:
        return "dofs and weights place a sensor on matrices; give at alone"
    if channel.at == "ground":
        is_motion = channel.role == "input" and channel.measures in MOTIONS
        return None if is_motion else "a channel at the ground must be an input motion"
    if channel.at is None and len(levels) > 1:
        return f'give at: {floors}, or "ground"'
    if channel.at is not None and channel.floor not in levels:
        return f'there is no floor {channel.at}; at must be {floors}, or "ground"'
    if channel.role == "input" and channel.measures != "force":
        return 'an input must be a force, or a motion with at = "ground"'
    if channel.role == "output" and channel.measures in MOTIONS and ground_moves and not channel.frame:
        return 'the ground moves, so give frame = "absolute" (as an accelerometer reads) or "relative"'
    return None
