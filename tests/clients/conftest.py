import pytest

from .scratch_home import ScratchClient


@pytest.fixture
def client_of(tmp_path, monkeypatch):
    """No test here may reach the real home folder."""
    for folder in ("home", "my 项目"):
        (tmp_path / folder).mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("CODEX_HOME", "GEMINI_CLI_HOME", "INTENT_RUNTIME_HOME", "INTENT_RUNTIME_STORE", "SHOP_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path / "my 项目")
    return lambda host: ScratchClient(tmp_path, host)
