"""The offline HTML report, drawn from tables and curves."""

from swaylab.report.fit_page import fit_page
from swaylab.report.html import render

__all__ = ["fit_page", "render"]
