"""One system, run by the interpreter of its own environment: trial.py SYSTEM PLACE

It imports only the standard library and that system. PLACE is a folder or a PostgreSQL URL. Each line of input is a
call as JSON, and each line of output is its result and its seconds.
"""

import json
import os
import sys
import time
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LIMIT = 10

Message = dict[str, Any]


def spoken(message: Message) -> str:
    """For a system that has no field for the speaker."""
    return f"{message['name']}: {message['content']}"


class Langsyne:
    def __init__(self, place: str) -> None:
        import langsyne

        self._memory = langsyne.open(place).memory("subject")

    def add(self, messages: list[Message]) -> None:
        self._memory.add(messages)
        assert self._memory.settle()

    def recall(self, question: str, now: str) -> list[str]:
        found = self._memory.recall(question, now=now, limit=LIMIT)
        return [item.message_id for item in found.evidence or found.nearest]


class Mem0:
    def __init__(self, place: str) -> None:
        from mem0 import Memory

        if urlsplit(place).scheme:
            store = {"provider": "pgvector", "config": {"connection_string": place, "hnsw": False}}
        else:
            store = {"provider": "qdrant", "config": {"path": place, "on_disk": True}}
        store["config"]["embedding_model_dims"] = 384
        embedder = {"provider": "huggingface", "config": {"model": ENCODER}}
        self._memory = Memory.from_config({"vector_store": store, "embedder": embedder})

    def add(self, messages: list[Message]) -> None:
        for message in messages:
            self._memory.add(spoken(message), user_id="subject", metadata={"turn": message["id"]}, infer=False)

    def recall(self, question: str, now: str) -> list[str]:
        found = self._memory.search(question, filters={"user_id": "subject"}, top_k=LIMIT, threshold=0)
        return [each["metadata"]["turn"] for each in found["results"]]


class MemPalace:
    def __init__(self, place: str) -> None:
        self._place = place

    def add(self, messages: list[Message]) -> None:
        from mempalace.convo_miner import file_conversation_exchange
        from mempalace.palace import get_collection

        drawers, where = get_collection(self._place), {"wing": "subject", "room": "talk", "agent": "bench"}
        for each in messages:
            file_conversation_exchange(
                drawers, text=spoken(each), source_file=each["id"], authored_at=each["at"], **where
            )

    def recall(self, question: str, now: str) -> list[str]:
        from mempalace.searcher import search_memories

        found = search_memories(question, self._place, n_results=LIMIT, candidate_strategy="union", lang="en")
        return [each["source_file"] for each in found["results"]]


class Hindsight:
    def __init__(self, place: str) -> None:
        os.environ["HINDSIGHT_API_DATABASE_URL"] = place
        import asyncio

        from hindsight_api import MemoryEngine, RequestContext

        self._run, self._context = asyncio.new_event_loop().run_until_complete, RequestContext()
        self._engine = MemoryEngine()
        self._run(self._engine.initialize())

    def add(self, messages: list[Message]) -> None:
        contents = [
            {"content": spoken(each), "event_date": datetime.fromisoformat(each["at"]), "document_id": each["id"]}
            for each in messages
        ]
        self._run(self._engine.retain_batch_async("subject", contents, request_context=self._context))

    def recall(self, question: str, now: str) -> list[str]:
        options = {"question_date": datetime.fromisoformat(now), "request_context": self._context}
        found = self._run(self._engine.recall_async("subject", question, **options))
        return list(dict.fromkeys(each.document_id for each in found.results))[:LIMIT]


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # some of them print
    system = globals()[sys.argv[1]](sys.argv[2])
    for call, *arguments in map(json.loads, sys.stdin):
        started = time.perf_counter()
        result = getattr(system, call)(*arguments)
        print(json.dumps([result, time.perf_counter() - started]), file=replies, flush=True)


if __name__ == "__main__":
    main()
