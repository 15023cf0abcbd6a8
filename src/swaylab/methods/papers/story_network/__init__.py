"""Each story's mass, damping and force-drift curve, from the roof down, with no formula for the curve."""

from swaylab.methods.papers.story_network.method import StoryNetwork

__all__ = ["StoryNetwork"]
