"""The HTML page, drawn from plain tables and curves."""
