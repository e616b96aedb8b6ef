import time

import pytest

NOTHING_FOUND = {"facts": [], "remarks": []}


@pytest.fixture
def llm(cli, llm_server):
    cli.env |= {"LANGSYNE_LLM": "openai:scripted", "LANGSYNE_LLM_URL": llm_server.url}
    llm_server.script(NOTHING_FOUND)
    return llm_server


@pytest.mark.usefixtures("filled")
def test_ask_without_an_llm_gives_the_evidence(cli):
    out, err = cli("ask", "tuba")
    assert "    I own a tuba\n" in out
    assert "set LANGSYNE_LLM" in err


@pytest.mark.usefixtures("filled")
def test_ask_answers_with_dated_citations_and_reads_nothing_else(cli, llm):
    llm.script({"answer": "A tuba\x1b[2J", "cite": [1]})
    assert cli("ask", "tuba")[0].splitlines() == [
        "Supported",
        r"    A tuba\x1b[2J",
        "",
        "Thu 2026-02-05 09:00+01:00  user  in music  id tuba",
        "    I own a tuba",
    ]
    assert "openai:scripted (today, UTC: 1 call, " in cli("status")[0]


@pytest.mark.usefixtures("filled")
def test_storing_and_deleting_leave_the_llm_to_the_worker(cli, llm):
    assert "`langsyne worker` has openai:scripted read" in cli("add", "I like jazz")[1]
    cli("forget", "bike")
    cli("brief", env={"LANGSYNE_LLM": "malformed"})
    assert llm.requests == []
    llm.script(lambda _: time.sleep(0.6) or NOTHING_FOUND)  # long enough for a progress line
    out, err = cli("worker", "--once")
    assert out == "All work is done.\n"
    assert "The LLM took 2 calls" in err
    assert "Encoding" not in err


@pytest.mark.usefixtures("filled")
def test_a_running_worker_reads_what_is_added_later(cli, llm, eventually):
    cli.start("worker")
    eventually(lambda: len(llm.prompts) == 2)
    cli("add", "I like jazz")
    eventually(lambda: "I like jazz" in llm.prompts[-1])


def test_end_has_it_read_and_says_when_the_llm_fails(cli, llm):
    cli("add", "I like jazz", "--conversation", "chat")
    assert "no conversation named 'cat'" in cli("end", "cat", code=1)[1]
    llm.script(401)
    assert "Error: LLM reading for me with default: failed 1 time: " in cli("end", "chat", code=1)[1]
    llm.script(NOTHING_FOUND)
    assert "The LLM took 1 call" in cli("worker", "--once")[1]
