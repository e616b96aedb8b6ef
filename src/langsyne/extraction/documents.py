"""Imported text that nobody said: a document's passages, and a calendar's events. It is recalled, and never learned."""

ID_PREFIX = "imported:"
CALENDAR = "Calendar"  # the app, and the name that its events are stored under


def is_document(message_id: str) -> bool:
    return message_id.startswith(ID_PREFIX)
