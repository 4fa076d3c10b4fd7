"""The demo's chat page, used through a real browser as a person would."""

import os
from contextlib import contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from tests.lab.layout import PROJECT
from tests.lab.programs import browser_programs

PICTURES = PROJECT / "build" / "screenshots"
PHONE, DESKTOP = {"width": 390, "height": 760}, {"width": 1040, "height": 780}
TIME_ZONE = "Asia/Kolkata"


@contextmanager
def firefox():
    prefix = browser_programs()
    options = webdriver.FirefoxOptions()
    options.binary_location = str(prefix / "bin/FirefoxApp/firefox")
    options.add_argument("-headless")
    # No window can be as narrow as a phone, but BiDi can make the page so.
    options.enable_bidi = True
    # The page is at 127.0.0.1, and the browser needs nothing else.
    options.set_preference("network.dns.disabled", True)
    env = {"LD_LIBRARY_PATH": str(prefix / "lib"), "FONTCONFIG_PATH": str(prefix / "etc/fonts"), "TZ": TIME_ZONE}
    service = webdriver.FirefoxService(str(prefix / "bin/geckodriver"), env=os.environ | env)
    with webdriver.Firefox(options, service) as driver:
        yield driver


class Page:
    def __init__(self, browser, slack):
        self.browser, self.slack = browser, slack
        self.resize(PHONE)
        browser.get(slack.url)
        self.until(lambda: self.all("nav button"))

    def resize(self, size):
        self.browser.browsing_context.set_viewport(self.browser.current_window_handle, size)

    def until(self, probe):
        try:
            return WebDriverWait(self.browser, 120, 0.2, [StaleElementReferenceException]).until(lambda _: probe())
        except TimeoutException:
            raise AssertionError(f"That did not come. The page shows:\n{self.all('body')[0].text}") from None

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def shows(self, selector, words, then=lambda element: element.text):
        """Gives `then` of the last element that does. An edit replaces a message's elements, so none is given out."""

        def probe():
            found = next((each for each in reversed(self.all(selector)) if words in each.text), None)
            return found and then(found)

        return self.until(probe)

    def click(self, selector, words=""):
        self.shows(selector, words, lambda element: element.click() or True)

    def type(self, text):
        """In the open thread, or else in the channel."""
        field = [each for each in self.all("input") if each.is_displayed()][-1]
        field.send_keys(text, Keys.ENTER)
        self.until(lambda: text not in field.get_property("value"))

    def press(self, label, within="body"):
        """The last button whose label begins so."""

        def click():
            shown = [each for each in self.all(f"{within} button") if each.text.startswith(label)]
            return shown and (shown[-1].click() or True)

        self.until(click)

    def choose(self, label):
        """From the last menu in view that has it."""

        def select():
            menus = self.browser.find_elements(By.XPATH, f"//select[option[.='{label}']]")
            shown = [menu for menu in menus if menu.is_displayed()]
            return shown and (Select(shown[-1]).select_by_visible_text(label) or True)

        self.until(select)

    def open_last_thread(self):
        self.click("#channel .replies")

    def is_in_view(self, selector, words):
        """Whether its first line is what a tap there would hit, as soon as it shows."""
        script = """
            const box = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(box.left + 20, box.top + 10));"""
        # In a list, so that a "no" ends the wait too.
        return self.shows(selector, words, lambda element: [self.browser.execute_script(script, element)])[0]

    @contextmanager
    def new_tab(self):
        first = self.browser.current_window_handle
        self.browser.switch_to.window(self.until(lambda: set(self.browser.window_handles) - {first}).pop())
        try:
            yield
        finally:
            self.browser.close()
            self.browser.switch_to.window(first)

    def picture(self, name):
        PICTURES.mkdir(parents=True, exist_ok=True)
        self.browser.save_screenshot(str(PICTURES / f"{name}.png"))
