"""The examples of docs/adapters.md as they stand, with the scripted LLM in place of a hosted one."""

import pytest
from pages import blocks

import langsyne

LANGGRAPH, OPENAI_AGENTS, PIPECAT = blocks("docs/adapters.md")
THROUGH_CHAT_COMPLETIONS = "import agents; agents.set_default_openai_api('chat_completions')"
AROUND_THE_PIPELINE = """
import types, langsyne
from pipecat.processors.frame_processor import FrameProcessor
store = langsyne.open("memories")
stt, llm, tts = FrameProcessor(), FrameProcessor(), FrameProcessor()
transport = types.SimpleNamespace(input=FrameProcessor, output=FrameProcessor)
"""


@pytest.mark.usefixtures("encoder")
@pytest.mark.parametrize(
    ("example", "preamble"), [(LANGGRAPH, ""), (OPENAI_AGENTS, THROUGH_CHAT_COMPLETIONS)], ids=["langgraph", "agents"]
)
def test_an_agent_is_told_what_was_said_and_its_turn_is_stored(example, preamble, python, llm_server, tmp_path):
    llm_server.script("Locker 52.")
    variables = {"OPENAI_BASE_URL": llm_server.url, "OPENAI_API_BASE": llm_server.url, "OPENAI_API_KEY": "scripted"}
    with langsyne.open(tmp_path / "memories", worker=False) as store:
        store.memory("dana").add("They moved me to locker 52.")
        assert store.settle()
        assert python.run(example, cwd=tmp_path, env=variables, preamble=preamble) == "Locker 52."
        assert [each.text for each in store.memory("dana").messages("monday")] == [
            "Which locker is mine?",
            "Locker 52.",
        ]
    assert "moved me to locker 52" in str(llm_server.requests[0]["messages"])


def test_the_pipeline_is_put_together(python, tmp_path):
    script = f"{PIPECAT}\nprint(memory in pipeline.processors)"
    assert python.run(script, cwd=tmp_path, preamble=AROUND_THE_PIPELINE) == "True"
