"""Warnings that point at the user's line, however deep the call."""

import os
import sys
import warnings


def warn(message: str, category: type[Warning]) -> None:
    loaded = filter(None, map(sys.modules.get, ("keenmeans", "sklearn")))
    folders = tuple(package.__path__[0] + os.sep for package in loaded)
    warnings.warn(message, category, skip_file_prefixes=folders)
