import json
import os
import sys
from types import SimpleNamespace

import pytest

from cutline.cli.main import main


@pytest.fixture
def images(tmp_path, monkeypatch, capsys):
    """Run `cutline images ...` in the test's folder."""
    for name in [name for name in os.environ if name.startswith("CUTLINE_") and "_TEST_" not in name]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("CUTLINE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("cutline.cli.main.log_to_stderr", lambda *_, **__: None)
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["cutline", "images", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        document = json.loads(out) if "--json" in arguments else None
        return SimpleNamespace(code=ended.value.code, out=out, err=err, json=document)

    return run
