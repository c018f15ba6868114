"""Git, for the tests of what it does to records."""

import subprocess


def git(folder, *args):
    user = ["-c", "user.name=t", "-c", "user.email=t@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *user, *args], cwd=folder, capture_output=True).returncode


def commit(folder):
    (folder / ".gitignore").write_text("_build\n__pycache__\n")
    assert git(folder, "add", "-A") == 0
    assert git(folder, "commit", "--allow-empty", "-m", "work") == 0
