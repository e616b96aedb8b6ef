"""The workflow's requests, replayed against a real server. Only its simplest expressions are worked out here."""

import json
import re

import httpx2
import pytest

from langsyne import Status
from langsyne.dialogue.notes import RULES

AWKWARD = 'She said ", "person": "ines", "x": "\\ and\nleft for Huế 🎻 {{ 1 }}'


@pytest.fixture
def workflow(pytestconfig):
    return json.loads((pytestconfig.rootpath / "examples/n8n.json").read_text("utf-8"))


@pytest.fixture
def nodes(workflow):
    return {node["name"]: node for node in workflow["nodes"]}


@pytest.fixture
def replay(nodes, store, serving):
    """Sends a node's request, given the fields of the node Input and the model's reply."""

    def send(name, reply="", **fields):
        known = {f"$('Input').item.json.{field}": value for field, value in (fields | {"langsyne": url}).items()}
        known["$('Ask the model').item.json.choices[0].message.content"] = reply
        known |= {f"JSON.stringify({expression})": json.dumps(value) for expression, value in known.items()}

        def filled(template):
            assert template.startswith("=")
            return re.sub(r"{{ (.*?) }}", lambda found: known[found[1]], template[1:])

        request = nodes[name]["parameters"]
        assert request["genericAuthType"] == "httpBearerAuth"
        query = {
            each["name"]: filled(each["value"]) for each in request.get("queryParameters", {}).get("parameters", ())
        }
        body = json.loads(filled(request["jsonBody"])) if request.get("sendBody") else None
        return client.request(request["method"], filled(request["url"]), params=query, json=body)

    with serving(store) as url, httpx2.Client(headers={"Authorization": f"Bearer {store.create_key()}"}) as client:
        yield send


@pytest.mark.usefixtures("lockers")
def test_its_requests_brief_and_recall(replay):
    assert "sesame" in replay("Brief", person="dana").json()["text"]
    found = replay("Recall", person="dana", message="Which locker is mine?").json()
    assert found["status"] == "Supported"
    assert [(each["at"][:10], each["speaker"], each["superseded"], each["text"]) for each in found["evidence"][:2]] == [
        ("2026-03-01", "user", False, "They moved me to locker 52."),
        ("2026-02-01", "user", True, "My locker is 14."),
    ]
    assert replay("Recall", person="ines", message=AWKWARD).json()["status"] == "NoKnownSupport"


def test_any_text_is_remembered_as_it_is_and_a_retry_adds_nothing(replay, said):
    for _ in range(2):
        assert replay("Remember", AWKWARD, person="dana", conversation="monday", message=AWKWARD, id="n8n-1").json()[
            "ids"
        ]
    assert said("monday") == [f"user: {AWKWARD}", f"assistant: {AWKWARD}"]


def test_a_request_that_names_nobody_reaches_no_memory(replay):
    fields = {"person": "", "conversation": "monday", "message": "Hello", "id": "n8n-1"}
    assert all(replay(name, "Hi", **fields).is_client_error for name in ("Brief", "Recall", "Remember"))


def test_each_status_and_a_failure_has_a_route_to_the_model(workflow, nodes):
    rules = nodes["Status"]["parameters"]["rules"]["values"]
    assert [rule["conditions"]["conditions"][0]["rightValue"] for rule in rules] == list(Status)
    leads_to = {name: [way[0]["node"] for way in ways["main"]] for name, ways in workflow["connections"].items()}
    assert [leads_to[branch] for branch in leads_to["Status"]] == [["Prompt"]] * 4
    assert {name for names in leads_to.values() for name in names} == nodes.keys() - {"Webhook"}
    assert {nodes[name]["onError"] for name in ("Brief", "Recall", "Remember")} == {"continueRegularOutput"}
    assert RULES in json.dumps(nodes["Prompt"])


def test_keys_are_credentials_that_the_file_only_names(nodes):
    credentials = [each for node in nodes.values() for each in node.get("credentials", {}).values()]
    assert {json.dumps(each) for each in credentials} == {
        json.dumps({"name": name}) for name in ("Chat webhook", "Langsyne", "LLM")
    }
    assert not any(node["parameters"].get("sendHeaders") for node in nodes.values())
