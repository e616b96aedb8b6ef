import asyncio
import threading

import openai
import pytest
from langchain_core.messages import HumanMessage, SystemMessage, convert_to_openai_messages
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from langsyne.adapters.langgraph import MemoryNodes, MemoryState, with_memory

MONDAY = {"configurable": {"thread_id": "monday"}}


def weather():
    """Today's weather."""
    return "Sleet."


def tide():
    """The next tide."""
    return "High at noon."


@pytest.fixture
def build(llm_server):
    llm_server.script("Noted.")

    def model(state):
        messages = convert_to_openai_messages(with_memory(state, "Be brief."))
        reply = client.chat.completions.create(model="m", messages=messages).choices[0].message
        return {"messages": [{"content": ""} | reply.model_dump(exclude_none=True)]}

    def graph(memory, *tools, **options):
        nodes = MemoryNodes(memory)
        builder = StateGraph(MemoryState).add_sequence([nodes.recall, model])
        builder.add_node(nodes.remember).add_node(ToolNode([weather, tide, *tools]))
        builder.add_edge(START, "recall").add_edge("tools", "recall")
        builder.add_conditional_edges("model", tools_condition, {"tools": "tools", "__end__": "remember"})
        return builder.compile(**{"checkpointer": InMemorySaver()} | options)

    with openai.OpenAI(base_url=llm_server.url, api_key="none", max_retries=0) as client:
        yield graph


@pytest.fixture
def graph(build, memory):
    return build(memory)


@pytest.mark.parametrize("location", ["sqlcipher", "server"], indirect=True)
@pytest.mark.served_too
@pytest.mark.usefixtures("lockers")
def test_the_brief_comes_first_and_dated_recall_last(graph, llm_server, said):
    graph.invoke({"messages": "Which locker is mine?"}, MONDAY)
    system, note, asked = (each["content"] for each in llm_server.requests[0]["messages"])
    assert system.startswith("Be brief.\n\n<memory")
    assert "sesame" in system
    assert "2026-02-01 user (replaced, no longer true): My locker is 14." in note
    assert "2026-03-01 user: They moved me to locker 52." in note
    assert asked == "Which locker is mine?"
    assert said("monday") == ["user: Which locker is mine?", "assistant: Noted."]


@pytest.mark.usefixtures("lockers")
def test_each_turn_is_stored_once_and_no_checkpoint_holds_what_was_recalled(graph, said, outline):
    for text in ("Which locker is mine?", "Yes", "Yes"):
        graph.invoke({"messages": text}, MONDAY)
    assert said("monday")[::2] == ["user: Which locker is mine?", "user: Yes", "user: Yes"]
    assert said("monday")[1::2] == ["assistant: Noted."] * 3
    assert outline() == ["system", "user", "assistant", "user", "assistant", "note", "user"]
    saved = str(list(graph.checkpointer.list(MONDAY)))
    assert "Which locker" in saved
    assert "sesame" not in saved
    assert "locker 52" not in saved


@pytest.mark.usefixtures("lockers")
def test_learning_leaves_the_start_of_the_prompt_alone_and_forgetting_does_not(graph, memory, llm_server):
    graph.invoke({"messages": "I keep bees."}, MONDAY)
    assert memory.settle()
    graph.invoke({"messages": "Any tips?"}, MONDAY)
    memory.forget("m2")
    graph.invoke({"messages": "Thanks."}, MONDAY)
    first, second, _ = (request["messages"][0] for request in llm_server.requests)
    assert first == second
    assert "sesame" not in llm_server.prompts[-1]


def test_nothing_comes_between_a_call_and_its_result(graph, llm_server, calling, outline, said):
    llm_server.script(calling("weather", "tide", saying="Let me look."), "Stay in port.")
    graph.invoke({"messages": "Can we sail?"}, MONDAY)
    assert outline() == ["system", "note", "user", "assistant", "tool", "tool"]
    assert said("monday") == ["user: Can we sail?", "assistant: Let me look.\n\nStay in port."]


@pytest.mark.usefixtures("lockers")
def test_a_run_that_waits_for_approval_still_has_its_memory(build, memory, llm_server, calling, said):
    graph = build(memory, interrupt_before=["tools"])
    llm_server.script(calling("weather"), "It is 52.")
    graph.invoke({"messages": "Which locker is mine?"}, MONDAY)
    graph.invoke(None, MONDAY)
    assert "locker 52" in llm_server.prompts[1]
    assert said("monday") == ["user: Which locker is mine?", "assistant: It is 52."]


def test_a_regenerated_reply_replaces_the_discarded_one(graph, llm_server, said):
    llm_server.script("We sail to the island.", "We stay in port.")
    graph.invoke({"messages": "What do we do?"}, MONDAY)
    graph.invoke(None, next(each.config for each in graph.get_state_history(MONDAY) if each.next == ("recall",)))
    assert "island" not in llm_server.prompts[1]
    assert said("monday") == ["user: What do we do?", "assistant: We stay in port."]


def test_a_message_whose_run_failed_is_stored_with_the_next(graph, llm_server, said):
    llm_server.script(500, "Noted.")
    with pytest.raises(openai.InternalServerError):
        graph.invoke({"messages": "I keep bees."}, MONDAY)
    graph.invoke({"messages": "Hello?"}, MONDAY)
    assert said("monday") == ["user: I keep bees.", "user: Hello?", "assistant: Noted."]


def test_an_asynchronous_graph_chooses_each_runs_memory_off_the_loop(build, store, llm_server):
    threads = set()

    def chosen(config):
        threads.add(threading.current_thread())
        return store.memory(config["configurable"]["person"])

    async def chat(person, word):
        config = {"configurable": {"thread_id": "monday", "person": person}}
        for text in (f"My password hint is {word}.", "What is my hint?"):
            await graph.ainvoke({"messages": text}, config)

    async def both():
        await asyncio.gather(chat("ana", "marzipan"), chat("ana2", "gooseberry"))

    graph = build(chosen, checkpointer=None)
    asyncio.run(both())
    assert threading.current_thread() not in threads
    assert sorted(("marzipan" in each) + 2 * ("gooseberry" in each) for each in llm_server.prompts) == [1, 1, 2, 2]
    assert "gooseberry" not in str(store.memory("ana").messages())


def test_two_threads_may_use_the_same_message_id(graph, said):
    for thread, text in ((1, "I keep bees."), (2, "I own a tuba.")):
        graph.invoke({"messages": [HumanMessage(text, id="1")]}, {"configurable": {"thread_id": thread}})
    assert (said("1")[0], said("2")[0]) == ("user: I keep bees.", "user: I own a tuba.")


def test_a_graph_needs_neither_a_checkpointer_nor_a_thread(build, memory, llm_server, outline):
    graph = build(memory, checkpointer=None)
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    graph.invoke({"messages": [HumanMessage([{"type": "text", "text": "I own a tuba."}, picture])]})
    graph.invoke({"messages": [SystemMessage("You are Pip."), HumanMessage("Do I own a tuba?")]})
    assert picture in llm_server.requests[0]["messages"][-1]["content"]
    assert outline() == ["system", "note", "user"]
    assert "user: I own a tuba." in llm_server.prompts[1]
    assert [each.role for each in memory.messages()] == ["user", "assistant"] * 2


def test_the_chat_goes_on_when_the_store_is_down(graph, store, outline, caplog):
    store.close()
    assert graph.invoke({"messages": "I own a tuba."}, MONDAY)["messages"][-1].text == "Noted."
    assert outline() == ["system", "user"]
    assert "failed to recall" in caplog.text
    assert "failed to remember" in caplog.text
    assert "tuba" not in caplog.text


def test_the_exchange_about_forgetting_does_not_store_the_topic_again(build, memory, forgetting):
    graph = build(memory, forgetting.tool)
    for text in forgetting.turns:
        graph.invoke({"messages": text}, MONDAY)
    forgetting.check()
