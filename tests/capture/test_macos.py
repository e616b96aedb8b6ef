"""The window server's list in other languages. Apple's frameworks are stubs, so this runs on any system."""

import runpy
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest


def entry(pid, name, layer):
    bounds = {"X": 0, "Y": 0, "Width": 800, "Height": 600}
    fields = {"OwnerPID": pid, "OwnerName": name, "Layer": layer, "Bounds": bounds, "Alpha": 1, "Number": pid}
    return {f"kCGWindow{field}": value for field, value in (fields | {"Name": "All"}).items()}


@pytest.mark.parametrize("location", ["sqlcipher"], indirect=True)
def test_apps_are_known_by_bundle_id_in_any_language(memory, monkeypatch):
    for name in ("AppKit", "objc", "Quartz"):
        monkeypatch.setitem(sys.modules, name, MagicMock())
    appkit, quartz = sys.modules["AppKit"], sys.modules["Quartz"]
    appkit.NSWorkspace.sharedWorkspace().frontmostApplication().processIdentifier.return_value = 2
    quartz.CGSessionCopyCurrentDictionary.return_value = {}
    desktop = runpy.run_module("langsyne.capture.macos")["MacDesktop"]()

    def is_recorded(bundle_id, name):
        apps = {1: "com.apple.dock", 2: bundle_id}
        by_pid = appkit.NSRunningApplication.runningApplicationWithProcessIdentifier_
        by_pid.side_effect = lambda pid: SimpleNamespace(bundleIdentifier=lambda: apps[pid])
        quartz.CGWindowListCopyWindowInfo.return_value = [entry(1, "程序坞", 20), entry(2, name, 0)]
        window = desktop.active()
        assert window.shown == (window.box,)
        return memory.activity.refusal(app=window.app, title=window.title) is None

    assert not is_recorded("com.apple.Passwords", "Passwörter")
    assert not is_recorded("com.apple.keychainaccess", "Trousseaux d’accès")
    assert is_recorded(None, "Zed")
    for rule in ("Messages", "Nachrichten"):
        assert is_recorded("com.apple.MobileSMS", "Nachrichten")
        memory.activity.deny(rule)
        assert not is_recorded("com.apple.MobileSMS", "Nachrichten")
        memory.activity.allow(rule)
