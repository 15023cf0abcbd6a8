"""What every layer needs: errors, units, settings, safe writing, progress and precision."""
