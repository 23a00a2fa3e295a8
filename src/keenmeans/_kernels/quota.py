"""The CPU quota of a Linux container, which OpenMP does not see."""

import os


def cpu_quota(mount: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int | None:
    """The tightest limit of this process's control groups and those above, in CPUs, rounded up."""
    limits = []
    for line in _read(membership).splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        # Version 1 has a tree for each set of controllers; version 2 has one, and names none.
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        parts = path.strip("/").split("/")
        for depth in range(len(parts) + 1):
            folder = os.path.join(mount, controllers, *parts[:depth])
            match " ".join(_read(os.path.join(folder, name)) for name in files).split():
                case [quota, period] if quota.isdigit():
                    limits.append(-(-int(quota) // int(period)))
    return min(limits, default=None)


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""
