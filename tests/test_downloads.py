"""Downloads, from a server on the loopback address."""

import hashlib
import http.server
import os
import threading

import pytest

from freqlearn import cli
from freqlearn.studies import downloads
from freqlearn.studies.downloads import DataUnavailableError, Source, fetch

CONTENT = b"participant,choice\n" + b"1,A\n" * 5000


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.fault == "stalled":
            self.server.finished.wait()
            return
        busy = self.server.fault == "busy" or (self.server.fault, self.server.requests) == (
            "once",
            1,
        )
        self.send_response(429 if busy else 404 if self.server.fault == "absent" else 200)
        self.send_header("Content-Length", len(CONTENT))
        self.end_headers()
        bodies = {"cut short": CONTENT[:3000], "altered": CONTENT.lower()}
        self.wfile.write(bodies.get(self.server.fault, CONTENT))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.fault, server.finished = 0, None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/trials.csv"
        server.folder = tmp_path / "mes données"
        source = Source(hashlib.sha256(CONTENT).hexdigest(), server.url)
        monkeypatch.setattr(downloads, "SOURCES", {"trials.csv": source})
        monkeypatch.setattr(downloads, "BACKOFF_SECONDS", 0)
        monkeypatch.setenv("FREQLEARN_DATA", str(server.folder))
        monkeypatch.setenv("FREQLEARN_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_a_file_is_downloaded_once_with_progress(server, capsys):
    assert fetch("trials.csv").read_bytes() == CONTENT
    assert "100%" in capsys.readouterr().err
    assert fetch("trials.csv") == server.folder / "trials.csv"
    assert server.requests == 1


@pytest.mark.parametrize("fault", ["absent", "cut short", "altered", "stalled"])
def test_a_broken_download_leaves_nothing_and_says_what_to_do(server, fault, monkeypatch):
    server.fault = fault
    if fault == "stalled":
        monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(DataUnavailableError) as error:
        fetch("trials.csv")
    assert str(error.value).startswith("trials.csv")
    assert server.url in str(error.value)
    assert str(server.folder) in str(error.value)
    assert not list(server.folder.glob("*"))


def test_ctrl_c_during_a_download_leaves_nothing(server, monkeypatch):
    def interrupt(self, n):
        raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.tqdm.update", interrupt)
    assert cli.main(["data"]) == 130
    assert not list(server.folder.glob("*"))


def test_offline_makes_no_request(server, monkeypatch, capsys):
    monkeypatch.setenv("FREQLEARN_OFFLINE", "1")
    assert cli.main(["data"]) == 1
    assert server.url in capsys.readouterr().err
    assert server.requests == 0


def test_an_edited_file_is_neither_used_nor_replaced(server):
    fetch("trials.csv").write_bytes(b"mine")
    with pytest.raises(DataUnavailableError, match="SHA-256 differs"):
        fetch("trials.csv")
    assert (server.folder / "trials.csv").read_bytes() == b"mine"


def test_verifying_writes_nothing_so_the_folder_may_be_read_only(server):
    fetch("trials.csv")
    before = server.folder.stat().st_mtime_ns
    assert cli.main(["data"]) == 0
    assert server.folder.stat().st_mtime_ns == before


def test_a_busy_server_is_asked_again(server):
    server.fault = "once"
    assert fetch("trials.csv").read_bytes() == CONTENT


@pytest.mark.parametrize(("fault", "status", "requests"), [("busy", 429, 5), ("absent", 404, 1)])
def test_a_refusal_shows_its_status(server, fault, status, requests):
    server.fault = fault
    with pytest.raises(DataUnavailableError, match=f"the server answered {status}"):
        fetch("trials.csv")
    assert server.requests == requests


def test_a_proxy_that_is_set_wrongly_is_named(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", "http://")
    with pytest.raises(DataUnavailableError, match=r"could not be downloaded.*Proxy"):
        fetch("trials.csv")


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_download_can_be_shared_like_any_other_file(server):
    path = fetch("trials.csv")
    (other := path.with_name("other")).touch()
    assert path.stat().st_mode == other.stat().st_mode


def test_every_missing_file_is_named_at_once(server, monkeypatch):
    fetch("trials.csv")
    for name in ("second", "third"):
        downloads.SOURCES[name] = Source("", f"{server.url}.{name}")
    monkeypatch.setenv("FREQLEARN_OFFLINE", "1")
    with pytest.raises(DataUnavailableError) as error:
        fetch("second")
    assert str(error.value).split()[-2:] == [f"{server.url}.second", f"{server.url}.third"]
