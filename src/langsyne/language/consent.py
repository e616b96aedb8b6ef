"""Whether a person asks, in so many words, not to be written to, or to be written to again.

Only a clause addressed to the listener counts: "My ex won't stop texting me" asks for nothing.
"""

import re

_LONGEST = 2_000  # characters; more is a paste

_HINT = re.compile(r"messag|text|contact|writ|reach|check|ping|notif|send|bother|pester|mail|stop|alone|unsub|opt|hear")
_CLAUSE = r"(?:^|[.!?,;\n] ?| - | (?:and|but|so) )\s*"
_SOFTENER = (
    r"(?:(?:please|pls|plz|just|ok(?:ay)?|hey|now|also|seriously|kindly|actually|(?:can|could|would|will) you"
    r"|i (?:want|need|asked|told) you to|i(?:'d| would) like you to|you (?:can|should|need to|have to|must)"
    r"|i said),? )*"
)
_ME = r"(?:messag|text|contact|ping|notify|bother|pester|e?mail|dm|nudg|writ)(?:e|ing)?(?: to)? me\b"
_WRITING = (
    rf"(?:{_ME}|(?:reach(?:ing)? out|check(?:ing)? (?:in|up))(?: (?:to|on|with) me\b|(?= ?(?:[.!?,]|$|any|again"
    r"|first|pl)))"
    r"|(?:messag|text)(?:e|ing)?(?= first| ?[.!?,]|$)|send(?:ing)? (?:me )?(?:\w+ ){0,2}(?:messages|texts|notifications"
    r"|check-?ins|reminders)\b(?! to))"
)
_MESSAGES = r"(?:(?:\w+ ){0,2}(?:messages|texts|notifications|check-?ins))"
_STOP = re.compile(
    rf"{_CLAUSE}{_SOFTENER}(?:(?:stop|quit|don't|dont|do not|never|not)(?: ever| keep)? {_WRITING}"
    rf"|(?:no more|stop(?: with)?|enough(?: with| of)?|turn off) {_MESSAGES}(?= ?(?:[.!?,]|$|please|from you|thanks))"
    rf"|i(?: don't| dont| do not| no longer) want (?:you (?:to )?{_WRITING}|to hear from you|to be (?:messaged"
    rf"|contacted)|(?:to (?:get|receive) )?{_MESSAGES}(?= ?(?:[.!?,]|$|from you|any)))"
    rf"|i(?:'d| would) (?:rather|prefer(?: that| if| it if)?) you (?:didn't|did not|not|stop(?:ped)?) {_WRITING}"
    r"|leave me alone|(?:unsubscribe|opt (?:me )?out)(?: me)?(?= ?[.!]|$))"
)
_RESUME = re.compile(
    rf"{_CLAUSE}(?:(?:ok(?:ay)?|actually|please),? )*(?:you (?:can|may)|feel free to|it's (?:ok(?:ay)?|fine) to"
    rf"|(?=start)) ?(?:start )?{_WRITING} ?again\b(?! ?\?)"
)


def wish(text: str) -> bool | None:
    """False to stop, True to start again, and None if the text says neither. A stop outweighs all else."""
    if len(text) > _LONGEST or not _HINT.search(said := text.lower()):
        return None
    said = said.replace("’", "'").strip()
    if text.strip(" .!\n") == "STOP" or _STOP.search(said):
        return False
    return True if _RESUME.search(said) else None
