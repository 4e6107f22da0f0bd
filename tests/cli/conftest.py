import subprocess

import pytest


@pytest.fixture
def numkiln(build, tmp_path, monkeypatch):
    """Runs the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        result = subprocess.run([build / "numkiln", *map(str, arguments)], text=True, **streams)
        assert result.returncode == status, result.stderr
        return result

    return run
