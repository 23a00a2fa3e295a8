"""A container's CPU quota is read from either version of control groups."""

import pytest

from keenmeans._kernels.quota import cpu_quota

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "max 100000\n"}, None),
        ("0::/a/b\n", {"a/cpu.max": "20000 100000\n", "a/b/cpu.max": "400000 100000\n"}, 1),
        ("3:cpu,cpuacct:/host/x\n", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "300000\n"}, 3),
        ("3:cpu,cpuacct:/\n2:memory:/\n", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, None),
        (None, {}, None),
    ],
)
def test_the_tightest_quota_is_found(tmp_path, membership, files, expected):
    for name, text in (files | ({"own": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpu_quota(str(tmp_path), str(tmp_path / "own")) == expected
