"""Remake report.png from a report: python docs/report_picture.py three-story/report.html"""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
    tab = browser.new_page(viewport={"width": 1060, "height": 860}, device_scale_factor=1.25)
    tab.goto(Path(sys.argv[1]).resolve().as_uri())
    tab.locator(".js-line").first.wait_for()
    tab.screenshot(path=Path(__file__).with_name("report.png"))
