import socket

import pytest

from patstore import InputError
from patstore.runtime.workers import Workers
from patstore.web.requests import Session
from patstore.web.server import create_app
from tests.reviewing import FAMILY, occurrences, warehouse_fixture  # noqa: F401


@pytest.fixture
def client(warehouse):
    return create_app(Session(warehouse.store, Workers(1), annotator="Ann")).test_client()


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example:8765"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, warehouse, headers):
    mark = {"action": "trivial", "motif": {"name": "G A", "passages": occurrences(warehouse)[1]}}
    assert client.get("/api/index", headers=headers).status_code == 403
    assert client.post("/api/mark", json=mark, headers=headers).status_code == 403
    assert warehouse.sql("from marks").is_empty()


def test_faulty_requests_get_a_sentence(client):
    for response, message in [
        (client.post("/api/undo", data="{}", content_type="text/plain"), "application/json"),
        (client.post("/api/mark", json=[]), "JSON object"),
        (client.post("/api/mark", json={"action": "trivial", "motif": "1"}), "wrong type"),
        (client.post("/api/mark", json={"action": "new", "passage": ["round", 1]}), "A passage is"),
        (client.post("/api/mark", json={"action": "trivial", "motif": {"passages": []}}), "A passage is"),
        (client.post("/api/search", json={}), "Search for one thing"),
        (client.get("/api/family?name=x"), "no family “x”"),
        (client.get("/api/tune"), "not allowed"),
    ]:
        assert 400 <= response.status_code < 500
        assert message in response.json["error"]


def test_a_mark_is_saved_at_once_under_the_annotators_name(client, warehouse):
    mark = {"action": "trivial", "motif": {"name": "G A", "passages": occurrences(warehouse)[1]}}
    assert client.post("/api/mark", json=mark, headers={"Origin": "http://localhost"}).status_code == 200
    assert warehouse.sql("select distinct label, annotator from annotations").rows() == [("trivial", "Ann")]
    assert client.get(f"/api/family?name={FAMILY}").json["motifs"][0]["verdicts"] == {"Ann": "trivial"}


def test_a_change_that_is_sent_again_is_made_once_and_never_in_another_warehouse(client, warehouse):
    mark = {"action": "new", "passage": ["round", 1, 4]}
    own = client.get("/api/state").json["warehouse"]
    answers = [client.post(f"/api/mark?token=a&warehouse={own}", json=mark).json for _ in range(2)]
    assert answers[0] == answers[1]
    assert client.post("/api/mark?token=b&warehouse=other", json=mark).status_code == 503
    assert warehouse.sql("from marks").height == 1


def test_a_port_in_use_is_named(warehouse):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"Port {port} can't be used"):
            warehouse.serve(port)
