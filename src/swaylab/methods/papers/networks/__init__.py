"""Network layers: no physics and no training."""
