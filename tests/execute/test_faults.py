"""No run can take the build down, or reach into another. These runs are on the CPU."""

import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from support import pages
from support.batch import assert_failed, assert_passed, execute

run = partial(pages.run, device="cpu")
FAULTS = {
    "segfault": ("import ctypes\nctypes.string_at(0)", "crash", "signal 11"),
    "abort": ("import os\nos.abort()", "crash", "signal 6"),
    "exit": ("import sys\nsys.exit()", "crash", "exited early"),
    "hang": (("n = 0\nwhile True: n += 1", {"timeout": 0.5}), "timeout", "0.5 s"),
    "endless-flood": (("n = 0\nwhile True: print('x' * 999)", {"timeout": 0.5}), "timeout", ""),
    "raise": ("x = 1\nraise ValueError('no')", "error", "ValueError: no"),
    # PyTorch adds this advice to every CUDA error, though most of them leave the context sound.
    "advice": ("x = 1\nraise OSError('CUDA: enable device-side assertions')", "error", "CUDA"),
    "asserted": ("x = 1\nraise OSError('CUDA: device-side assert triggered')", "fault", "CUDA"),
    "typo": ("x = 1\nchek(x, 1)", "error", '"check"'),
    "caught": ("try:\n  check([1], [2])\nexcept Exception:\n  pass", "failed-check", "1 of 1"),
}


def test_each_fault_stays_in_its_run(tmp_path):
    scripts = {name: script for name, (script, *_) in FAULTS.items()}
    scripts |= {
        "quiet-exit": "import os\ncheck([1], [1])\nos._exit(0)",
        "flood": "print('x' * 10**7)\ncheck([1], [1])",
        "last": "check([1], [1])",
    }
    records = execute(tmp_path, [], scripts, on_cpu=True)
    for name, (_, kind, text) in FAULTS.items():
        assert_failed(records[name], kind, text, line=2)
    assert_failed(records["quiet-exit"], "crash", "status 0")
    assert_passed(records["flood"])
    assert records["flood"].stdout == "x" * 65536 + "\n[output cut: these are the first 64 KB]\n"
    assert_passed(records["last"])


def test_no_run_sees_anothers_names_patches_or_files(tmp_path):
    scripts = {
        "a-name": "secret = 1",
        "b-name": "print(secret)",
        "c-patch": "import builtins\nbuiltins.secret = np.pi = 3\nopen('left', 'w').close()",
        "d-patch": "check(np.pi, 3.14159, atol=1e-5)\nprint(secret)",
        "e-file": "open('left')",
    }
    records = execute(tmp_path, [], scripts, on_cpu=True)
    assert_failed(records["b-name"], "error", "NameError")
    assert_failed(records["d-patch"], "error", "NameError", line=2)
    assert_failed(records["e-file"], "error", "FileNotFoundError")


def test_site_is_built_round_a_crash(project):
    text = pages.page(run("crash", "import ctypes\nctypes.string_at(0)"), run("good"))
    built = project.write({"index.rst": text}).build()
    [warning] = built.warnings
    assert warning.startswith(f"index.rst:{project.line_of('index.rst', 'string_at')}:")
    assert built.states() == ["failed", "passed"]
    assert "executing 2 runs" in built.log
    assert project.build().warnings == built.warnings


def test_printed_text_stays_text(project):
    text = pages.page(run("tags", "print('<script>é' + chr(38) + '</script>')"))
    built = project.write({"index.rst": text}).build()
    assert "&lt;script&gt;é&amp;&lt;/script&gt;" in built.html("index")
    assert built.states() == ["unchecked"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    status = Path(f"/proc/{pid}/status")
    try:
        return "zombie" not in status.read_text()
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=lambda s: s.name)
def test_interrupted_build_leaves_no_worker_and_resumes(project, ending):
    mark = project.path / "pids"
    slow = f"""
        import os, pathlib, subprocess, time
        mark = pathlib.Path({str(mark)!r})
        if not mark.exists():
            helper = subprocess.Popen(["sleep", "100"])
            mark.write_text(f"{{os.getpid()}} {{os.getppid()}} {{helper.pid}}")
            time.sleep(100)
        check([1], [1])"""
    project.write({"index.rst": pages.page(run("quick"), run("slow", slow))})
    code = (
        "import signal, sys, sphinx.cmd.build;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "sys.exit(sphinx.cmd.build.main(['-q', '.', '_build/html']))"
    )
    build = subprocess.Popen([sys.executable, "-c", code], cwd=project.path)
    finished = project.path / "records/quick/cpu.json"
    wait_for(lambda: finished.exists() and mark.exists() and mark.read_text())
    os.kill(build.pid, ending)
    assert build.wait(60)
    wait_for(lambda: not any(map(is_alive, mark.read_text().split())))

    assert list(project.path.glob("records/*/*")) == [finished]
    assert json.loads(finished.read_bytes())["state"] == "passed"
    built = project.build()
    assert (built.executed, built.states()) == (["slow"], ["passed", "passed"])


def test_run_that_asks_to_be_alone_waits_for_the_others(tmp_path):
    busy = f"import time\ntime.sleep(0.3)\nopen({str(tmp_path / 'done')!r}, 'w').close()"
    timed = f"""
        import os, tiledoc.support.child as child
        child.wait_until_alone()
        check(os.path.exists({str(tmp_path / "done")!r}), True)"""
    assert_passed(execute(tmp_path, [], {"timed": timed, "busy": busy}, on_cpu=True)["timed"])
