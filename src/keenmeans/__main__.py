"""Run the command as `python -m keenmeans`."""

import sys

from keenmeans._cli import main

sys.exit(main())
