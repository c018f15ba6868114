import os

from tiledoc.support import cache


def test_the_entries_that_were_used_longest_ago_go_first(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 3500)
    kept, notes = cache.Cache(tmp_path), tmp_path / "notes.txt"
    notes.write_text("This is no entry. " * 1000)
    for name in ("used", "idle", "recent"):
        before = set(tmp_path.iterdir())
        kept.put(bytes(1000), name)
        [path] = set(tmp_path.iterdir()) - before
        os.utime(path, (1e9 + len(before),) * 2)
    assert kept.get("used")
    cache._trim.cache_clear()  # This is how the next build begins.
    kept.put(bytes(1000), "new")
    assert [name for name in ("used", "idle", "recent", "new") if not kept.get(name)] == ["idle"]
    assert notes.exists()
