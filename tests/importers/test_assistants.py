"""The exports of ChatGPT, Claude, Claude Code and Mem0."""

import json
from datetime import UTC, datetime

import pytest

from langsyne import InvalidInput


def stamp(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def node(parent, role, text, at="2025-11-01T10:00", **fields):
    content = {"content_type": "text", "parts": [text]}
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "content": content, "create_time": stamp(at)} | fields,
    }


def chatgpt(id_, current, title=None, **nodes):
    return {"id": id_, "title": title, "current_node": current, "mapping": {"root": {"message": None}, **nodes}}


def claude(*messages, **fields):
    return {"uuid": "c1", "name": "Bees", "created_at": "2025-11-03T09:00:00Z", "chat_messages": messages} | fields


def lines(*entries):
    return "\n".join(each if isinstance(each, str) else json.dumps(each) for each in entries)


def code_line(uuid, parent, kind, content, **fields):
    place = {"uuid": uuid, "parentUuid": parent, "sessionId": "s1", "cwd": "/src/shop", "gitBranch": "main"}
    return (
        place | {"type": kind, "message": {"role": kind, "content": content}, "timestamp": "2026-02-01T10:00Z"} | fields
    )


def test_a_split_chatgpt_export_with_a_hidden_node_and_a_broken_chat(imported, zipped, memory):
    hidden = node("root", "user", "I am a pirate", metadata={"is_visually_hidden_from_conversation": True})
    first = chatgpt("one", "b", h=hidden, a=node("h", "user", "I live in Porto"), b=node("a", "assistant", "Lovely"))
    second = chatgpt("two", "a", "Pets", a=node("root", "user", "I have a cat", "2025-11-02T10:00"))
    members = {"conversations-000.json": [first], "conversations-001.json": [chatgpt("bad", "gone", "Lost"), second]}
    export = zipped(members | {"chat.html": "<html>I live in Porto", "user.json": {"id": "u"}, "a.png": bytes(99)})
    report = imported(export, "export.zip")
    assert [(each.role, each.text, each.at.day, each.app) for each in memory.messages()] == [
        ("user", "I live in Porto", 1, "ChatGPT"),
        ("assistant", "Lovely", 1, "ChatGPT"),
        ("user", "I have a cat", 2, "ChatGPT"),
    ]
    [broken] = [each for each in report.skipped if each.broken]
    assert broken.path.endswith("conversations-001.json")
    assert "(Lost): its current message is missing" in broken.reason
    assert imported(export, "again.zip").new == 0


def test_only_the_edit_is_learned(load, memory):
    edited = node("root", "user", "I have 3 kids", "2025-12-01T10:00")
    edit = node("root", "user", "I have 2 kids", "2025-12-01T10:01")
    load([chatgpt("kids", "d", a=edited, b=node("a", "assistant", "Three!"), c=edit, d=node("c", "assistant", "Two!"))])
    memory.settle()
    assert [message.text for message in memory.messages()] == ["I have 2 kids", "Two!"]
    assert "2 kids" in memory.brief().text
    assert "3 kids" not in memory.brief().text


def test_with_no_current_node_the_latest_branch_counts(read):
    late, early = node("root", "user", "Late", "2025-12-02"), node("root", "user", "Early", "2025-12-01")
    assert read([chatgpt("c", None, a=late, b=early)], "text") == ["Late"]


def test_chatgpts_tools_and_widgets_are_left_out(read):
    reply = 'Try \ue200entity\ue202["city","Porto",0]\ue201.\ue200cite\ue202turn0search1\ue201'
    call = node("a", "assistant", "search('trips')", recipient="browser")
    nodes = {"a": node("root", "user", "Where to?"), "b": call, "c": node("b", "tool", "Ten results")}
    assert read([chatgpt("c", "d", **nodes, d=node("c", "assistant", reply))], "text") == ["Where to?", "Try Porto."]


def test_messages_that_are_each_others_parents(checked):
    with pytest.raises(InvalidInput, match="each other's parents"):
        checked([chatgpt("c", "a", a=node("b", "user", "Hen"), b=node("a", "user", "Egg"))])


def test_claudes_export_is_known_by_content_and_an_unknown_block_loses_no_text(read):
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "hologram"}, {"type": "text", "text": "How many hives?"}]
    export = [claude({"sender": "human", "text": "I keep bees"}, {"sender": "assistant", "content": blocks})]
    assert read(export, "role", "text", "app", file="conversations.json") == [
        ("user", "I keep bees", "Claude"),
        ("assistant", "How many hives?", "Claude"),
    ]
    assert read(export, "at")[0] == datetime(2025, 11, 3, 9, tzinfo=UTC)


def test_claudes_retried_reply_is_left_out(read):
    def said(uuid, parent, sender):
        return {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "text": uuid}

    turns = said("ask", "0", "human"), said("first", "ask", "assistant"), said("retry", "ask", "assistant")
    assert read([claude(*turns)], "text") == ["ask", "retry"]
    assert read([claude(*turns, current_leaf_message_uuid="first")], "text") == ["ask", "first"]


@pytest.mark.parametrize("export", [[claude()], [chatgpt("c", "root")], []])
def test_no_messages_is_an_error(imported, export):
    with pytest.raises(InvalidInput, match=r"conversations\.json: .*no messages"):
        imported(export, "conversations.json")


def test_claude_code_keeps_only_what_the_two_said(checked, read):
    transcript = lines(
        {"type": "summary", "summary": "Fixing the cart", "leafUuid": "5"},
        code_line("1", None, "user", "<system-reminder>I am a robot</system-reminder>Fix the cart"),
        code_line("2", "1", "assistant", [{"type": "text", "text": "Looking."}, {"type": "tool_use", "name": "Read"}]),
        code_line("3", "2", "user", [{"type": "tool_result", "content": "I live in Oslo"}]),
        code_line("4", "3", "user", "Search everything", isSidechain=True),
        code_line("5", "3", "assistant", "Fixed."),
        code_line("6", "5", "user", "Now delete it"),
        code_line("7", "6", "assistant", "Deleted."),
        code_line("8", "5", "user", "Now test it"),
        '{"type": "assistant", "mess',
    )
    assert read(transcript, "text") == ["Fix the cart", "Looking.", "Fixed.", "Now test it"]
    assert read(transcript, "metadata", "app")[0] == ({"project": "/src/shop", "branch": "main"}, "Claude Code")
    assert ("line 10: it is not a whole JSON object", True) in checked(transcript).findings.skipped


def mem0(text, user="dana", id_="0f9c1b6e-1", **fields):
    return {"id": id_, "memory": text, "user_id": user, "created_at": "2025-03-01T10:00:00-07:00"} | fields


def test_mem0s_memories_become_notes_and_follow_their_updates(load, memory):
    old, new = [mem0("Likes tea")], [mem0("Likes coffee", updated_at="2025-04-01T10:00:00Z")]
    assert [load({"results": old}), load(new), load(old)] == [1, 1, 0]
    assert [(each.role, each.text, each.app) for each in memory.messages()] == [("note", "Likes coffee", "Mem0")]


def test_mem0s_users_are_never_mixed(read):
    both = [mem0("Likes tea"), mem0("Likes rum", "kai", "0f9c1b6e-2")]
    with pytest.raises(InvalidInput, match=r"2 users.*--me"):
        read(both, "text")
    assert read(both, "text", me=["kai"]) == ["Likes rum"]
    assert read("memory;user_id;created_at\nLikes tea;dana;2025-03-01", "role", "text") == [("note", "Likes tea")]
