"""Text that nobody is known to have said: documents, calendars, and what may be a client's few-shot examples.

It is recalled, and never learned.
"""

ID_PREFIX = "imported:"
CALENDAR = "Calendar"  # the app, and the name that its events are stored under


def is_document(message_id: str) -> bool:
    return message_id.startswith(ID_PREFIX)
