"""One module or package a method. The tables name each class, so that only the one in use is imported."""

METHODS = {
    "grey-box": "swaylab.methods.grey_box:GreyBox",
    "story-network": "swaylab.methods.story_network:StoryNetwork",
    "pinn": "swaylab.methods.pinn:Pinn",
    "sequence": "swaylab.methods.sequence:SequenceNetwork",
    "hybrid-surrogate": "swaylab.methods.surrogates:HybridSurrogate",
    "deep-lstm": "swaylab.methods.surrogates:DeepLstm",
}

# The kinds of model that a saved file may hold.
MODELS = {
    "structure": "swaylab.methods.structural:StructuralModel",
    "pinn": "swaylab.methods.pinn:PinnModel",
    "plain-network": "swaylab.methods.pinn:PlainNetworkModel",
    "sequence": "swaylab.methods.sequence:SequenceModel",
    "hybrid-surrogate": "swaylab.methods.surrogates:HybridSurrogateModel",
    "deep-lstm": "swaylab.methods.surrogates:DeepLstmModel",
}
