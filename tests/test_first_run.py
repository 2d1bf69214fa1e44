"""Compiling kernels, and keeping them. Each test uses a small package of its own, in fresh processes."""

import os
import subprocess
import sys

import pytest

CALLEE = "from graphzoom.runtime import kernel\n@kernel\ndef base():\n    return {}\n"
CALLER = """from graphzoom.runtime import kernel
from embedders.callee import base
@kernel
def twice():
    return 2 * base()
@kernel
def unused():
    return 0
"""


@pytest.fixture
def package(tmp_path):
    """It takes the place of `embedders`, so its kernels count as ours."""
    folder = tmp_path / "embedders"
    folder.mkdir()
    for name, text in {"__init__": "", "callee": CALLEE.format(1), "caller": CALLER}.items():
        (folder / f"{name}.py").write_text(text)
    return folder


def run(package, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", "from embedders.caller import twice; print(twice())"]
    done = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def test_only_the_first_run_compiles_and_an_upgrade_leaves_no_stale_callee(package):
    assert run(package) == (2, "Compiling the kernels that this job needs. Later runs reuse them.\n")
    compiled = {path.name.partition("-")[0] for path in package.rglob("*.nbc")}
    assert compiled == {"callee.base", "caller.twice"}
    assert run(package) == (2, "")
    (package / "callee.py").write_text(CALLEE.format(21))
    assert run(package)[0] == 42


@pytest.mark.skipif(sys.platform != "linux", reason="the user's cache follows XDG_CACHE_HOME on Linux")
def test_a_read_only_install_runs(package, tmp_path):
    # A file in a folder's place stops even the superuser.
    (blocked := package / "__pycache__").write_text("")
    value, notice = run(package, XDG_CACHE_HOME=str(blocked))
    assert value == 2 and "NUMBA_CACHE_DIR" in notice
    assert "Later runs" in run(package, XDG_CACHE_HOME=str(tmp_path / "cache"))[1]
    assert run(package, XDG_CACHE_HOME=str(tmp_path / "cache")) == (2, "")


def test_importing_the_package_leaves_the_process_alone():
    script = (
        "import os, sys; hooks = []; os.register_at_fork = lambda **given: hooks.append(given)\n"
        "import graphzoom, embedders, classifiers\n"
        "ours = [f for given in hooks for f in given.values() if 'graphzoom' in str(f.__module__)]\n"
        "print(ours, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[] False\n"
