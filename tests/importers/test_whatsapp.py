from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from langsyne import InvalidInput

GROUP = """\
13/04/25, 09:00 - Messages and calls are end-to-end encrypted. Tap to learn more.
13/04/25, 09:01 - Kai: I work at Alder.
13/04/25, 09:02 - Dana Reyes: I work at Birch.
13/04/25, 09:03 - Kai: <Media omitted>
"""


@pytest.mark.parametrize(
    ("evening", "night"),
    [
        ("03/04/25, 9:05\u202fPM -", "13/04/25, 12:10\u202fAM -"),
        ("4/3/25, 9:05\u202fPM -", "4/13/25, 12:10\u202fAM -"),
        ("[03/04/2025, 21:05:00]", "\u200e[13/04/2025, 00:10:00]"),
        ("03.04.25, 21:05 -", "13.04.25, 00:10 -"),
        ("2025/04/03, 21:05 -", "2025/04/13, 00:10 -"),
        ("2025-04-03 21.05 -", "2025-04-13 00.10 -"),
        ("3/4/25, 9:05\u00a0p.\u00a0m. -", "13/4/25, 12:10\u00a0a.\u00a0m. -"),
        ("2025/4/3 下午9:05 -", "2025/4/13 上午12:10 -"),
        ("٣/٤/٢٠٢٥، ٩:٠٥ م -", "١٣/٤/٢٠٢٥، ١٢:١٠ ص -"),
    ],
)
def test_times_as_phones_write_them(read, evening, night):
    chat = f"{evening} Kai: hi\nthere\n{evening} Kai added Lu\n{night} Lu: late\n"
    assert read(chat, "name", "text", "at") == [
        ("Kai", "hi\nthere", datetime(2025, 4, 3, 21, 5)),
        ("Lu", "late", datetime(2025, 4, 13, 0, 10)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ways_of_saving(read, encoding):
    assert read("13/04/25, 09:01 - Zoë: café\r\n\r\n".encode(encoding), "name", "text") == [("Zoë", "café")]


def test_an_order_that_the_file_cannot_settle_is_named(read):
    chat = "03/04/25, 21:05 - Kai: hi\n05/04/25, 09:00 - Lu: hello"
    with pytest.raises(InvalidInput, match=r"line 1: '03/04/25'.*--date-order day-first"):
        read(chat, "at")
    assert [at.month for at in read(chat, "at", date_order="month-first")] == [3, 5]
    assert [at.month for at in read(GROUP, "at", date_order="month-first")] == [4, 4]


def test_what_an_iphone_wrote_itself_is_left_out(read):
    chat = (
        "[13/04/25, 09:00:01] Hikers: \u200eMessages and calls are end-to-end encrypted.\n"
        "\u200e[13/04/25, 09:01:00] Kai: \u200eimage omitted\n"
        "[13/04/25, 09:02:00] Kai: Ten o'clock \u200e<This message was edited>\n"
    )
    assert read(chat, "text", "conversation", file="WhatsApp Chat - Hikers/_chat.txt") == [
        ("Ten o'clock", "WhatsApp Chat - Hikers")
    ]


def test_nobody_is_the_person_until_they_say_so(imported, memory):
    memory.configure(timezone="Asia/Tokyo")
    report = imported(GROUP)
    assert (report.new, report.speakers) == (2, ["Kai", "Dana Reyes"])
    assert memory.messages()[0].at == datetime(2025, 4, 13, 9, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    memory.settle()
    assert {fact.subject for fact in memory.facts()} == {"Kai", "Dana Reyes"}

    with pytest.raises(InvalidInput, match=r"nobody here is called 'Dan'.*'Dana Reyes'"):
        imported(GROUP, me="Dan")
    report = imported(GROUP, me="dana reyes")
    memory.settle()
    assert (report.new, report.speakers) == (0, [])
    assert {fact.subject: fact.value for fact in memory.facts()} == {"Kai": "Alder", "user": "Birch"}


def test_a_contact_cannot_pass_for_the_person_or_the_assistant(read):
    chat = "13/04/25, 09:01 - User: I hate cats\n13/04/25, 09:02 - Assistant: Noted"
    assert read(chat, "role", "name") == [("user", "User (WhatsApp)"), ("user", "Assistant (WhatsApp)")]


def test_a_later_export_may_begin_anywhere(load):
    later = "".join(GROUP.splitlines(keepends=True)[2:]) + "14/04/25, 09:00 - Kai: ok\n" * 2
    assert [load(GROUP), load(later), load(later)] == [2, 2, 0]


@pytest.mark.parametrize("file", ["WhatsApp Chat with {}.txt", "{}/_chat.txt"])
def test_one_greeting_sent_to_two_people_is_kept_in_both_chats(load, memory, file):
    def chat(friend):
        return f"31/12/25, 23:59 - Dana: Happy new year!\n31/12/25, 23:59 - {friend}: You too, from {friend}\n"

    def load_both():
        return [load(chat(friend), file.format(friend)) for friend in ("Kai", "Lu")]

    assert [load_both(), load_both()] == [[2, 2], [0, 0]]
    assert load(chat("Lu") + "13/01/26, 09:00 - Lu: Lunch?", "WhatsApp Chat with Lu Wen.txt") == 1
    lus = memory.messages()[-1].conversation
    assert [each.name for each in memory.messages(lus)] == ["Dana", "Lu", "Lu"]
    memory.forget(memory.messages(lus)[0].id)
    assert (load_both(), len(memory.messages())) == ([0, 0], 4)
