"""Tests of `courtview serve` and the deployment settings."""

import json
import signal
import socket
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from tests.processes import find_free_port, wait_until


def send_get(port, path, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers={name.replace("_", "-"): value for name, value in headers.items()})
    return connection.getresponse()


def get_worker_counts(port):
    return json.load(send_get(port, "/health/"))["workers"]


def test_serve_initializes_the_home_restarts_a_killed_worker_and_stops_all_children(fresh_courtview, tmp_path):
    server = fresh_courtview.serve()
    port = urlsplit(server.url).port
    sign_in_response = send_get(port, urlsplit(server.stdout.readline().split()[-1]).path)
    assert sign_in_response.getheader("Location") == "/"
    assert "default-src 'self'" in sign_in_response.getheader("Content-Security-Policy")
    assert send_get(port, "/static/site.css").status == 200
    assert send_get(port, "/health/", Host="elsewhere.test").status == 400
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0
    wait_until(lambda: get_worker_counts(port) == {"gpu": 1, "light": 1})

    next(child for child in psutil.Process(server.pid).children() if "gpu" in child.cmdline()).kill()
    wait_until(lambda: get_worker_counts(port)["gpu"] == 2)  # includes the killed worker until its heartbeat is stale

    children = psutil.Process(server.pid).children(recursive=True)
    addresses = {c.laddr.ip for child in children for c in child.net_connections() if c.status == "LISTEN"}
    assert addresses == {"127.0.0.1"}
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children), 10)


def test_port_in_use_is_reported(fresh_courtview):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as listener:
        result = fresh_courtview.run("serve", "--port", listener.getsockname()[1], check=False)
    assert result.returncode == 1
    assert "--port" in result.stderr


def test_behind_tls_the_deployment_checks_pass_and_cookies_are_secure(fresh_courtview):
    fresh_courtview.environment["COURTVIEW_URL"] = "https://courtview.test"
    fresh_courtview.run("check", "--deploy", "--fail-level", "WARNING")
    port = find_free_port()
    assert "https://courtview.test/" in fresh_courtview.start("serve", "--port", port, "--no-workers").stdout.readline()
    assert send_get(port, "/health/").status == 200
    assert send_get(port, "/", Host="courtview.test").getheader("Location") == "https://courtview.test/"
    page = send_get(port, "/accounts/sign-in/", Host="courtview.test", X_Forwarded_Proto="https")
    assert "Secure" in page.getheader("Set-Cookie")
    assert page.getheader("Strict-Transport-Security")
