"""Where an embedded store's key is kept, and what happens without it."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from langsyne import InvalidInput, StoreError, StoreKeyError

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")

KEYRINGS = """
import pathlib, keyring.backend

class InFiles(keyring.backend.KeyringBackend):
    priority = 1
    def set_password(self, service, name, secret):
        pathlib.Path(__file__).with_name(name + ".secret").write_text(secret)
    def get_password(self, service, name):
        return pathlib.Path(__file__).with_name(name + ".secret").read_text()

class Broken(InFiles):
    def set_password(self, service, name, secret):
        raise RuntimeError("no session bus")
"""
ADD_AND_SHOW = """
    with langsyne.open(sys.argv[1], encoder=False) as store:
        store.memory("dana").add("I keep bees")
        print(store.status().messages, store.encryption_key(), store.status().key_source)
"""


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def key_file(open_store, folder):
    """Of a closed store that holds one message."""
    with open_store(folder) as store:
        store.memory("dana").add("I keep bees")
        return Path(store.status().key_source)


@posix
def test_the_key_is_an_owner_only_file_outside_the_folder(key_file, folder, config, files_of):
    assert key_file.is_relative_to(config)
    modes = [path.stat().st_mode & 0o777 for path in (key_file, key_file.parent, folder, folder / "langsyne.db")]
    assert modes == [0o600, 0o700, 0o700, 0o600]
    key, stored = key_file.read_text().strip(), b"".join(files_of(folder).values())
    assert not [trace for trace in (key.encode(), bytes.fromhex(key), b"bees", b"SQLite") if trace in stored]


def test_each_store_has_its_own_key(open_store, tmp_path):
    assert open_store(tmp_path / "one").encryption_key() != open_store(tmp_path / "two").encryption_key()


def test_a_key_from_the_environment_is_written_nowhere(open_store, folder, config, monkeypatch):
    monkeypatch.setenv("LANGSYNE_KEY", "aB" * 32 + "\n")
    open_store(folder).close()
    store = open_store(folder)
    assert (store.encryption_key(), store.status().key_source) == ("aB" * 32, "LANGSYNE_KEY")
    assert not config.exists()


def test_a_malformed_key_is_refused_and_not_repeated(open_store, folder, monkeypatch):
    monkeypatch.setenv("LANGSYNE_KEY", "correct horse")
    with pytest.raises(StoreKeyError, match="64 hexadecimal") as refusal:
        open_store(folder)
    assert "horse" not in str(refusal.value)
    assert not (folder / "langsyne.db").exists()


def test_a_wrong_key_changes_nothing(open_store, key_file, folder, monkeypatch, files_of, capfd):
    before = files_of(folder.parent)
    monkeypatch.setenv("LANGSYNE_KEY", "0" * 64)
    with pytest.raises(StoreKeyError, match=r"LANGSYNE_KEY.*wrong key"):
        open_store(folder)
    assert files_of(folder.parent) == before
    assert capfd.readouterr() == ("", "")


def test_a_missing_key_changes_nothing_and_an_exported_one_opens(open_store, key_file, folder, monkeypatch, files_of):
    with open_store(folder) as store:
        exported = store.encryption_key()
    key_file.unlink()
    before = files_of(folder.parent)
    with pytest.raises(StoreKeyError, match="its key is not in"):
        open_store(folder)
    assert files_of(folder.parent) == before
    monkeypatch.setenv("LANGSYNE_KEY", exported)
    assert open_store(folder).status().messages == 1


@pytest.mark.parametrize("lose", [Path.unlink, lambda file: file.write_text("0" * 64)], ids=["deleted", "changed"])
def test_a_key_that_is_lost_while_open_is_reported_and_saved_again(open_store, key_file, folder, tmp_path, lose):
    store = open_store(folder)
    lose(key_file)
    assert [(check.part, str(key_file) in check.problem) for check in store.check() if check.problem] == [("key", True)]
    with pytest.raises(StoreKeyError, match=r"no longer in .*repair"):
        store.backup(tmp_path / "backup")
    store.repair()
    store.backup(tmp_path / "backup")
    assert [open_store(each).status().messages for each in (folder, tmp_path / "backup")] == [1, 1]


def test_a_wrong_key_loses_nothing_that_a_crash_left_in_the_log(open_store, folder, python, monkeypatch):
    script = """
        import os
        langsyne.open(sys.argv[1], encoder=False).memory("dana").add("I keep bees")
        os._exit(0)
    """
    python.run(script, folder)
    assert (folder / "langsyne.db-wal").stat().st_size
    monkeypatch.setenv("LANGSYNE_KEY", "0" * 64)
    with pytest.raises(StoreKeyError):
        open_store(folder)
    monkeypatch.delenv("LANGSYNE_KEY")
    assert open_store(folder).status().messages == 1


@posix
def test_a_key_file_that_others_can_read_is_refused(open_store, key_file, folder):
    key_file.chmod(0o644)
    with pytest.raises(StoreKeyError, match="chmod 600"):
        open_store(folder)


def test_the_key_follows_a_moved_folder(open_store, key_file, folder):
    moved = shutil.move(folder, folder.with_name("moved ü 100% ?"))
    assert open_store(moved).status().messages == 1


def test_the_keyring_is_preferred_to_a_file(python, folder, config, tmp_path):
    (tmp_path / "keyrings.py").write_text(KEYRINGS)
    options = {"env": {"PYTHON_KEYRING_BACKEND": "keyrings.InFiles"}, "cwd": tmp_path}
    outputs = [python.run(ADD_AND_SHOW, folder, **options) for _ in range(2)]
    [kept] = tmp_path.glob("*.secret")
    assert outputs == [f"{count} {kept.read_text()} the system keyring" for count in (1, 2)]
    assert not config.exists()


@pytest.mark.parametrize("backend", ["keyrings.Broken", "not_installed.Keyring"])
def test_a_keyring_that_does_not_work_gives_way_to_a_file(python, folder, tmp_path, backend):
    (tmp_path / "keyrings.py").write_text(KEYRINGS)
    assert python.run(ADD_AND_SHOW, folder, env={"PYTHON_KEYRING_BACKEND": backend}, cwd=tmp_path).endswith(".key")


def test_what_is_not_a_store_is_left_alone(open_store, folder, tmp_path):
    folder.mkdir()
    with closing(sqlite3.connect(folder / "langsyne.db")) as plain:
        plain.execute("CREATE TABLE mine (x)")
    before = (folder / "langsyne.db").read_bytes()
    with pytest.raises(StoreError, match="unencrypted"):
        open_store(folder)
    with pytest.raises(StoreError, match="it is a file"):
        open_store(folder / "langsyne.db")
    assert (folder / "langsyne.db").read_bytes() == before


def test_a_folder_that_is_lost_while_open_is_a_store_error(open_store, folder):
    memory = open_store(folder).memory("dana")
    shutil.rmtree(folder)
    folder.write_text("")
    with pytest.raises(StoreError):
        memory.add("I keep bees")


def test_a_postgresql_store_has_no_key(open_store, new_location):
    with pytest.raises(InvalidInput, match="PostgreSQL"):
        open_store(new_location("postgres")).encryption_key()
