"""Headless Chromium, for the tests and benchmarks of Braid's pages."""

import contextlib
import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait


def started(options, tries=3):
    """Selenium picks the driver's port before the driver binds it, so it may be taken by then."""
    try:
        return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    except WebDriverException:
        if tries == 1:
            raise
        return started(options, tries - 1)


@contextlib.contextmanager
def browser(url, width=1280, dark=False):
    """Opens the page. It fails if the page has logged an error by the end."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-sync no-proxy-server"
    flags += " disable-background-networking disable-component-update disable-dev-shm-usage"
    for flag in flags.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument("--" + flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with started(options) as page:
        resize(page, width, 900)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})
        page.get(url if "://" in url else "file://" + os.path.abspath(url))
        yield page
        errors = [entry for entry in page.get_log("browser") if entry["level"] == "SEVERE"]
        assert not errors, errors


def resize(page, width, height):
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def text(page, selector):
    return page.execute_script("return document.querySelector(arguments[0]).innerText", selector)


def until(page, condition):
    return WebDriverWait(page, 60, 0.05).until(lambda _: condition())
