"""One module a command. Each defines `command`, and imports its job only when it runs."""
