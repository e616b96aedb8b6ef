"""How a history was stored, as text that another process can take up. It holds ids and no words."""

import base64
import json
import zlib
from contextlib import suppress

from langsyne import limits
from langsyne.dialogue.resent.fingerprints import Known
from langsyne.dialogue.resent.storing import Synced
from langsyne.errors import InvalidInput
from langsyne.journal import checks


def written(synced: Synced) -> str:
    data = json.dumps([synced.conversation, list(synced.stored.items()), synced.leaving])
    return base64.urlsafe_b64encode(zlib.compress(data.encode())).decode()


def read(receipt: object, length: int) -> Synced:
    """`length` is how many messages the history has."""
    text = checks.text("the receipt", receipt, limits.REQUEST_BYTES)
    with suppress(ValueError, TypeError, RecursionError, zlib.error):
        stream = zlib.decompressobj()
        data = stream.decompress(base64.urlsafe_b64decode(text), limits.REQUEST_BYTES)
        conversation, stored, leaving = json.loads(data)
        by_place = {place: _known(fields) for place, fields in stored}
        if stream.eof and all(place in range(length) for place in by_place):
            return Synced(checks.name("conversation", conversation), by_place, [_known(each) for each in leaving])
    raise InvalidInput("the receipt is damaged, or is another history's")


def _known(fields: list[object]) -> Known:
    if list(map(type, fields)) != list(Known.__annotations__.values()):
        raise TypeError
    return Known._make(fields)
