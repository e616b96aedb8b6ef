"""Near misses and repetitions must not bury the message that answers."""


def test_a_message_that_is_not_encoded_yet_outranks_encoded_near_misses(memory):
    memory.add([f"I closed ticket PAY-{number}." for number in range(100, 140)])
    assert memory.settle()
    memory.add("Did I close PAY-188?", conversation="asked")
    for question in ("Did I close PAY-188?", "Did I close ticket 188?"):
        assert memory.recall(question).status == "NoKnownSupport"
    assert memory.recall("Did I close PAY-118?").status == "Supported"
    memory.forget(conversation="asked")
    long = "The week was slow, and most of it went on meetings. " * 20 + "Then I closed ticket PAY-188."
    ids = memory.add(["I closed ticket PAY-177.", long])
    for question in ("Did I close ticket PAY-{}?", "What happened with ticket PAY-{}?"):
        assert [memory.recall(question.format(number)).evidence[0].message_id for number in (177, 188)] == ids


def test_a_statement_leads_however_often_the_assistant_has_repeated_it(memory, tell):
    asking, reply = "Do you remember where I parked? Also, what is {} squared?", "Yes, you parked on level 3, bay 42."
    exchanges = (f"2026-01-02 {turn}" for n in range(15) for turn in (asking.format(n), f"assistant:: {reply}"))
    tell("2026-01-01 I parked on level 3, bay 42.", *exchanges)
    for question in ("Where did I park?", "Which level did I park on?"):
        found = memory.recall(question)
        assert (found.status, found.evidence[0].message_id) == ("Supported", "m0")
    assert memory.recall("Where did I park my bike in Paris?").status == "NoKnownSupport"
