"""Ninety days with a companion, on a set clock and with no LLM. It prints what is said, thought and sent.

python examples/ninety_days.py
"""

import os
import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import langsyne

ZONE = ZoneInfo("America/Chicago")
START = datetime(2027, 3, 1, tzinfo=ZONE)  # a Monday
DAYS = 90

# By day and hour. From day 58 she stops answering.
DANA_SAYS = {
    (0, 19): "Hi, I'm Dana. I love sea kayaking. I've always wanted to learn the cello.",
    (1, 20): "I have a job interview at Brightside on Friday at 2pm.",
    (4, 18): "The interview went really well!",
    (8, 19): "My birthday is on April 2nd. I really enjoy baking sourdough bread.",
    (10, 20): "I have a dentist appointment on March 18th.",
    (15, 19): "The dentist appointment got cancelled.",
    (17, 20): "My driving test is on March 23rd.",
    (20, 11): "My driving test was moved to March 26th.",
    (25, 18): "I passed my driving test!",
    (29, 20): "My dream is to see the northern lights one day.",
    (32, 12): "Thank you, that's sweet.",
    (38, 19): "I'm giving a presentation to the board on April 14th.",
    (42, 23): "Can't sleep. I really enjoy paddling my kayak on the lake.",
    (44, 19): "The presentation went fine.",
    (50, 19): "I'm running a half marathon on May 2nd.",
    (57, 19): "Busy weeks ahead. Talk soon.",
}


@dataclass
class Clock:
    now: datetime = START

    def __call__(self) -> datetime:
        return self.now


class Scene(NamedTuple):
    at: datetime
    what: str
    """says, sends, thinks or fades."""
    text: str


def live(store: langsyne.Store, clock: Clock) -> Iterator[Scene]:
    """Every hour, as a scheduler would, it asks what is worth sending."""
    store.assistant("robin", persona="You are Robin, a warm and curious friend.", outreach=True)
    memory = store.memory("dana", "robin")
    memory.configure(timezone=ZONE)
    on_its_mind: dict[str, langsyne.Thought] = {}
    for day, hour in (divmod(hours, 24) for hours in range(DAYS * 24)):
        now = clock.now = START + timedelta(days=day, hours=hour)
        if said := DANA_SAYS.get((day, hour)):
            memory.add({"id": f"{day}-{hour}", "content": said}, conversation="chat")
            yield Scene(now, "says", said)
        for message in memory.companion.outreach():
            yield Scene(now, "sends", message.text)
            memory.acknowledge(message.id)
            on_its_mind.pop(message.thought, None)
        if hour == 8:
            thoughts = {each.id: each for each in memory.companion.thoughts() if each.kind == "memory"}
            yield from (Scene(now, "thinks", each.text) for id_, each in thoughts.items() if id_ not in on_its_mind)
            yield from (Scene(now, "fades", each.text) for id_, each in on_its_mind.items() if id_ not in thoughts)
            on_its_mind = thoughts


def main() -> None:
    os.environ["LANGSYNE_KEY"] = secrets.token_hex(32)  # the store is thrown away, so its key is too
    labels = {"says": "Dana", "sends": "Robin writes first", "thinks": "  (Robin thinks)", "fades": "  (it fades)"}
    clock = Clock()
    with (
        tempfile.TemporaryDirectory() as folder,
        langsyne.open(folder, clock=clock, llm=False, webhook=False, worker=False) as store,
    ):
        for at, what, text in live(store, clock):
            print(f"{at:%a %d %b %H:%M}  {labels[what]}: {text}")


if __name__ == "__main__":
    main()
