"""The compiled kernels, in the widest build that this CPU runs."""

import os
import sys

from . import runtime
from .quota import cpu_quota


def _choose_instruction_set() -> str:
    available = runtime.instruction_sets()
    wanted = os.environ.get("KEENMEANS_ISA") or available[-1]
    if wanted not in available:
        raise ImportError(f"KEENMEANS_ISA is {wanted!r}, but this CPU runs only {available}.")
    return wanted


INSTRUCTION_SET = _choose_instruction_set()
# As in scikit-learn, a thread count that the user set outranks the quota.
_MOST_THREADS = sys.maxsize if os.environ.get("OMP_NUM_THREADS") else cpu_quota() or sys.maxsize

if sys.platform == "darwin":
    # Wheels each bring their own libomp, and the second to start would abort. scikit-learn sets
    # this too, but the functions on arrays never import it.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
if sys.platform != "win32":
    os.register_at_fork(before=runtime.prepare_fork)


def thread_count(n_threads: int | None) -> int:
    """The team size for an `n_threads` option; None follows OpenMP and the CPU quota."""
    if n_threads and runtime.openmp_version():
        return int(n_threads)
    return min(runtime.max_threads(), _MOST_THREADS)


def show_config() -> None:
    """Print the instruction set and the threading that the kernels use."""
    version = runtime.openmp_version()
    print(f"instruction set: {INSTRUCTION_SET}")
    print(f"available: {', '.join(runtime.instruction_sets())}")
    print(f"OpenMP: {version or 'no (serial build)'}")
    print(f"threads: {thread_count(None)}")
