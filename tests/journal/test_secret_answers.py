"""A secret whose cue is in the message before."""


def test_a_password_that_answers_a_question_is_scrubbed_when_it_is_added(memory):
    memory.add({"role": "assistant", "content": "What is your wifi password?"}, conversation="c")
    for _ in range(2):
        memory.add({"id": "m", "content": "sunflower"}, conversation="c", replace=True)
    assert memory.dialogue("c").prompt("sunflower").unstored == []
    memory.add(["Tom, what's the door code?", "739201"], conversation="d")
    memory.add("sunflower", conversation="e")
    assert [each.text for each in memory.messages()][1::2] == ["[redacted:password]"] * 2
    assert memory.messages()[-1].text == "sunflower"
