import pytest

from tsinsight.support import limits

UNLIMITED = "9223372036854771712"
GROUPS = {
    "v2 at the root": ("0::/", {"memory.max": "LIMIT"}),
    "v2 nested": ("0::/a/b", {"a/b/memory.max": "LIMIT", "a/memory.max": "max"}),
    "v2 in a parent": ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "LIMIT"}),
    "v1 nested": (
        "5:cpu,cpuacct:/\n4:memory:/job/7\n0::/",
        {"memory/job/7/memory.limit_in_bytes": "LIMIT", "memory/memory.limit_in_bytes": UNLIMITED},
    ),
    "v1 in a container": ("4:memory:/docker/abc", {"memory/memory.limit_in_bytes": "LIMIT"}),
}


@pytest.mark.parametrize("name", GROUPS)
def test_the_limit_of_a_control_group_is_seen(name, tmp_path, monkeypatch):
    membership, files = GROUPS[name]
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    limits.require_memory(10**8, "This")
    for file, text in {"cgroup": membership, **files}.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).write_text(text.replace("LIMIT", str(10**8)) + "\n")
    with pytest.raises(limits.TooLargeError, match=r"This needs 100\.0 MB"):
        limits.require_memory(10**8, "This")
