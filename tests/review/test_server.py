"""The real command's server, and the requests that it must refuse."""

import json
import signal
import socket
from urllib.parse import urlsplit

import httpx
import pytest


def parts(server):
    address = urlsplit(server.url)
    return f"http://{address.netloc}", address.port, address.query.removeprefix("token=")


def test_only_its_own_page_with_the_token_is_answered(shop, serve):
    server = serve()
    origin, port, token = parts(server)
    golden = (shop.folder / "golden.yaml").read_bytes()
    good = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=origin, trust_env=False, timeout=60) as client:
        version = client.post("/api/cases/item", json={"id": "price"}, headers=good).json()[
            "version"
        ]
        reject = {"id": "price", "version": version, "action": "reject"}
        for headers, status in [
            ({}, 401),
            ({"Authorization": f"Bearer {token[:-1]}"}, 401),
            ({"Authorization": "Bearer é".encode()}, 401),
            ({"Cookie": f"token={token}"}, 401),
            (good | {"Host": f"rebound.example:{port}"}, 403),
            (good | {"Host": "127.0.0.1"}, 403),
            (good | {"Origin": "https://other.example"}, 403),
            (good | {"Origin": "null"}, 403),
            (good | {"Origin": "http://127.0.0.1"}, 403),
        ]:
            for reply in (
                client.get("/api/cases", headers=headers),
                client.post("/api/cases/decide", json=reject, headers=headers),
            ):
                assert (reply.status_code, "price" in reply.text) == (status, False), headers
        assert client.get("/").status_code == 401
        assert client.get(f"/api/cases?token={token}").status_code == 401
        assert client.get("/golden.yaml", headers=good).status_code == 404
        assert client.get("/api/cases/decide", headers=good).status_code == 405
        for body in (b"", b"[]", b"{", b'{"id": 7}', b"[" * 100_000):
            assert client.post("/api/cases/decide", content=body, headers=good).status_code == 400
        assert client.post("/api/undo", content=iter([b"{}"]), headers=good).status_code == 413
        assert (shop.folder / "golden.yaml").read_bytes() == golden

        page = client.get(f"/?token={token}", headers={"Host": f"localhost:{port}"})
        assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
        assert token not in page.text
        done = client.post("/api/cases/decide", json=reject, headers=good | {"Origin": origin})
        assert done.json()["message"].startswith("Rejected price")

    server.process.send_signal(signal.SIGINT)
    assert server.process.communicate(timeout=60)[1] == ""
    assert server.process.returncode == 0
    stored = (path.read_bytes() for path in shop.folder.rglob("*") if path.is_file())
    assert not any(token.encode() in content for content in stored)


def test_json_gives_the_address_while_it_serves(shop):
    with shop.start("review", "--json") as process:
        try:
            url = json.loads("".join(process.stdout.readline() for _ in range(3)))["url"]
            assert urlsplit(url).hostname == "127.0.0.1"
            assert httpx.get(url, trust_env=False, timeout=60).status_code == 200
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--labels", "parts.csv"], "would overwrite this input"),
        (["--to", "logs.jsonl"], "not one of the suite's files"),
        (["--runs", "log.jsonl"], "no such file"),
        (["--check", "faithfullness"], "Did you mean 'faithfulness'?"),
    ],
)
def test_bad_flags_are_refused_before_serving(shop, arguments, said):
    done = shop.run("review", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_a_port_in_use_is_named(shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = shop.run("review", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "Name another with --port" in done.stderr


def test_an_edit_goes_to_the_column_that_a_flag_named(project, serve):
    project.write("goldgate.yaml", "target: app:answer\ncases: golden.csv\n")
    path = project.write("golden.csv", "id,Ask,Key words\nb,Bolts?,93\n")
    origin, _, token = parts(serve("--column", "Ask=query", "--column", "Key words=expected_facts"))
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=origin, headers=headers, trust_env=False, timeout=60) as client:
        item = client.post("/api/cases/item", json={"id": "b"}).json()
        form = item["form"] | {"expected_facts": "94"}
        decision = {"id": "b", "version": item["version"], "action": "save", "form": form}
        assert client.post("/api/cases/decide", json=decision).status_code == 200
    assert path.read_text() == "id,Ask,Key words\nb,Bolts?,94\n"
