"""One module or package a method. The table names each class, so that only the one in use is imported."""

import pkgutil

from swaylab.errors import InputError
from swaylab.model.base import Model

METHODS = {
    "grey-box": "swaylab.methods.grey_box:GreyBox",
    "story-network": "swaylab.methods.story_network:StoryNetwork",
    "pinn": "swaylab.methods.pinn:Pinn",
    "sequence": "swaylab.methods.sequence:SequenceNetwork",
    "hybrid-surrogate": "swaylab.methods.surrogates:HybridSurrogate",
    "deep-lstm": "swaylab.methods.surrogates:DeepLstm",
}


def model_class(kind: str) -> type[Model]:
    """The class of a saved model. Importing a method defines its models, so the likeliest is tried first."""
    for name in sorted(METHODS, key=lambda name: name != kind):
        pkgutil.resolve_name(METHODS[name])
        if kind in Model.kinds:
            return Model.kinds[kind]
    raise InputError(f"this swaylab knows no model of kind {kind!r}; upgrade swaylab")
