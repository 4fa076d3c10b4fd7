"""How a benchmark reports."""

import os
import platform


class Bars:
    def __init__(self, title):
        print(f"{title}\n{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
        self._missed = 0

    def check(self, held, figure):
        self._missed += not held
        print(f"  {'holds ' if held else 'MISSED'}  {figure}", flush=True)

    def note(self, figure):
        print(f"          {figure}", flush=True)

    @property
    def exit_code(self):
        return int(self._missed > 0)
