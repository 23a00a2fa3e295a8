"""Stands for the build of balance.pyx that was chosen for this CPU."""

import sys
from importlib import import_module

from . import INSTRUCTION_SET

sys.modules[__name__] = import_module(f"{__name__}_{INSTRUCTION_SET}")
