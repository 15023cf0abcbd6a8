"""One function a command: the same call from Python and from the shell."""
