"""Limits, Host and Origin, health, metrics, and what errors and logs give away."""

import json
import logging
import random
import urllib.error
import urllib.request

import pytest
from prometheus_client.parser import text_string_to_metric_families

import langsyne
from langsyne import limits
from langsyne.server.refusals import Refusal
from langsyne.server.requests import parsed


def test_a_body_past_the_limit_is_refused_however_it_is_sent(api, url, refusal, store):
    body = b" " * (limits.REQUEST_BYTES + 1)
    assert refusal(api.post("ingest", content=body)) == (413, "limit_exceeded")
    assert refusal(api.post("ingest", content=iter([body]))) == (413, "limit_exceeded")
    assert refusal(api.post("ingest", json={"content": "a" * 1_000_001})) == (413, "limit_exceeded")
    closes_after = urllib.request.Request(f"{url}/api/v1/ingest", body, {"Authorization": api.headers["authorization"]})
    with pytest.raises(urllib.error.HTTPError, match="413") as refused:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(closes_after)
    refused.value.close()
    assert store.memories() == []


def test_a_body_of_too_many_values_is_refused_before_they_are_built(api, url, refusal, store):
    body = b'{"messages":[' + b"[[]]," * (limits.REQUEST_VALUES // 2) + b"[]]}"
    for path in ("ingest", f"{url}/mcp"):
        response = api.post(path, content=body, headers={"Content-Type": "application/json"})
        assert refusal(response) == (413, "limit_exceeded")
        assert "more JSON values than the limit of 2,000,000" in response.text
    assert store.memories() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_punctuation_in_a_string_is_not_counted_as_values(monkeypatch, encoding):
    chance = random.Random(1)
    monkeypatch.setattr(limits, "REQUEST_VALUES", 20)
    for _ in range(200):
        texts = ["".join(chance.choices('[{,"\\\n猫', k=chance.randrange(30))) for _ in range(19)]
        assert parsed(json.dumps(texts, ensure_ascii=False).encode(encoding)) == texts
        with pytest.raises(Refusal, match="more JSON values"):
            parsed(json.dumps([*texts, 0], ensure_ascii=False).encode(encoding))


def test_a_key_past_its_rate_is_told_when_to_return_and_others_go_on(start, client_of, store, refusal):
    url = start(rate=2)
    hasty, other = (client_of(url, store.create_key()) for _ in range(2))
    assert [hasty.get("pins").status_code for _ in range(2)] == [200, 200]
    for response in (hasty.get("pins"), hasty.post(f"{url}/mcp", json={}), hasty.get(f"{url}/v1/models")):
        assert refusal(response) == (429, "rate_limited")
        assert 1 <= int(response.headers["retry-after"]) <= 30
    assert (other.get("pins").status_code, hasty.get(f"{url}/healthz").status_code) == (200, 200)


def test_only_known_hosts_are_answered(start, client_of, store, refusal):
    client = client_of(start(hosts=["Memory.example"]), store.create_key())
    for host in ("localhost:8420", "[::1]:8420", "127.0.0.1", "memory.example:443"):
        assert client.get("pins", headers={"Host": host}).status_code == 200
    for host in ("other.example", "localhost.other.example", "other.example@localhost", "[", ""):
        assert refusal(client.get("pins", headers={"Host": host})) == (400, "unknown_host")


def test_only_its_own_pages_and_those_allowed_may_call(start, client_of, store, refusal):
    url, app = start(origins=["https://app.example"]), "https://app.example"
    client = client_of(url, store.create_key())
    for origin in ("https://other.example", "null", "http://127.0.0.1:1"):
        for path in ("ingest", f"{url}/mcp"):
            assert refusal(client.post(path, json={"content": "a"}, headers={"Origin": origin})) == (
                403,
                "unknown_origin",
            )
    assert client.get("pins", headers={"Origin": url}).status_code == 200
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    for response in (
        client.options("ingest", headers={"Origin": app} | asking),
        client.get("pins", headers={"Origin": app}),
    ):
        assert (response.status_code, response.headers["access-control-allow-origin"]) == (200, app)
    assert store.memories() == []


def test_an_unknown_route_or_verb_has_the_same_shape(api, refusal):
    assert refusal(api.get("nothing")) == (404, "not_found")
    assert refusal(wrong := api.get("recall")) == (405, "method_not_allowed")
    assert wrong.headers["allow"] == "POST"


def test_it_stays_alive_but_not_ready_while_the_store_is_down(api, url, store, location, refusal):
    assert [api.get(f"{url}/{path}").status_code for path in ("healthz", "readyz")] == [200, 200]
    assert location not in api.get("account/status").text
    store.close()
    assert api.get(f"{url}/healthz").status_code == 200
    for response in (api.get(f"{url}/readyz"), api.post("recall", json={"query": "bees"})):
        assert refusal(response) == (503, "store_unavailable")
        assert location not in response.text
    assert "langsyne_store_up 0.0" in api.get(f"{url}/metrics").text


def test_results_name_no_path_or_address_of_the_server(open_store, location, tmp_path, llm_server, start, client_of):
    llm_server.script(500)
    store = open_store(location, encoder=tmp_path / "missing", llm=llm_server.llm())
    api = client_of(start(store), store.create_key())
    assert not api.post("ingest", json={"content": "I keep bees", "wait": True}).json()["learned"]
    seen = api.get("progress").text + api.get("account/status").text + api.post("ask", json={"question": "bees"}).text
    assert "is not a folder" in seen
    assert "the LLM" in seen
    assert str(tmp_path) not in seen
    assert "127.0.0.1" not in seen


def test_a_fault_is_answered_and_logged_without_its_message(open_store, location, start, client_of, refusal, caplog):
    broken, said = False, "zorvaline"

    def clock():
        if broken:
            raise RuntimeError(said)
        return "2026-06-01"

    store = open_store(location, clock=clock)
    api, broken = client_of(start(store), store.create_key()), True
    assert refusal(response := api.post("ingest", json={"content": "a"})) == (500, "internal_error")
    assert "RuntimeError" in caplog.text
    assert said not in caplog.text + response.text
    assert "Error" not in response.text


def test_logs_and_metrics_tell_of_routes_and_never_of_people_or_words(api, url, caplog, eventually):
    caplog.set_level(logging.DEBUG, langsyne.__name__)
    caplog.set_level(logging.DEBUG, "uvicorn.error")
    for body in ({"content": "I take zorvaline"}, {"content": "a", "at": "zorvaline"}, {"zorvaline": 1}):
        api.post("ingest", json=body | {"person": "zorvaline"})
    api.get("messages?person=zorvaline")
    api.get("zorvaline")
    eventually(lambda: "GET other 404" in caplog.text)
    metrics = api.get(f"{url}/metrics").text
    samples = [sample for family in text_string_to_metric_families(metrics) for sample in family.samples]
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert found["langsyne_requests_total", "POST", "/api/v1/ingest", "400"] == 2
    assert found["langsyne_request_seconds_count", "/api/v1/ingest"] == 3
    assert found["langsyne_jobs", "waiting"] == 1
    assert "POST /api/v1/ingest 200" in caplog.text
    assert "zorvaline" not in caplog.text + metrics
    assert api.headers["authorization"].split()[1] not in caplog.text
