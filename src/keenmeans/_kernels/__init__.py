"""The compiled kernels, in the widest build that this CPU runs."""

import os

from . import runtime


def _choose_instruction_set() -> str:
    available = runtime.instruction_sets()
    wanted = os.environ.get("KEENMEANS_ISA") or available[-1]
    if wanted not in available:
        raise ImportError(f"KEENMEANS_ISA is {wanted!r}, but this CPU runs only {available}.")
    return wanted


INSTRUCTION_SET = _choose_instruction_set()

os.register_at_fork(before=runtime.prepare_fork)


def thread_count(n_threads: int | None) -> int:
    """The team size for an `n_threads` option; None follows the OpenMP runtime."""
    return int(n_threads) if n_threads and runtime.openmp_version() else runtime.max_threads()


def show_config() -> None:
    """Print the instruction set and the threading that the kernels use."""
    version = runtime.openmp_version()
    print(f"instruction set: {INSTRUCTION_SET}")
    print(f"available: {', '.join(runtime.instruction_sets())}")
    print(f"OpenMP: {version or 'no (serial build)'}")
    print(f"threads: {runtime.max_threads()}")
