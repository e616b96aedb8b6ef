"""Words that make a subject too painful to bring up lightly, and words that put pressure on a person."""

import re

_PAINFUL = re.compile(
    r"\b(?:die[ds]|dying|dead|death|passed away|put (?:\w+ ){0,2}(?:down|to sleep)|funeral|grie[fv]|suicid|self[- ]harm"
    r"|miscarr|cancer|tumou?r|diagnos|hospi[tc]|stroke|heart attack|accident|crash|assault|abus|divorc|broken? up"
    r"|split up|dumped|left me|cheat|fired|sacked|laid off|redundant|lost (?:my|our|the)|evict|bankrupt|arrest|relaps"
    r"|depress|panic|devastat|heartbroken|crying|miserable|hopeless|lonely|sad\b|upset|awful|terrible)",
    re.IGNORECASE,
)
_PRESSURE = re.compile(
    r"\b(?:miss(?:ed|ing)? (?:you|our|talking|chatting|hearing)|lonely|all alone|without you|need you|ignor|abandon"
    r"|neglect|ghost(?:ed|ing) me|(?:forg[eo]t(?:ten)?|leave|left) (?:about )?me|disappoint|let me down"
    r"|hurts? (?:me|my)|(?:i['’]m|i am|i feel|makes? me) (?:\w+ )?(?:sad|hurt|upset|worried|empty|lost)|(?:been"
    r"|still|kept me) waiting|why (?:have|has|are|did|do|wo)n['’]?t you|where (?:have|did) you (?:been|go)"
    r"|(?:haven['’]t|have not|not) heard|you (?:still )?(?:never|haven['’]t|didn['’]t) (?:\w+ )?(?:repl|answer"
    r"|respon|wr[io]t|messag|text|talk|call|visit)|you (?:promised|owe|must|should have|had better)"
    r"|you['’]d better|(?:don['’]t|do) you (?:even |still )?(?:care|love)|if you (?:really )?(?:care|love)"
    r"|(?:been|it['’]s) (?:\w+ ){1,2}since (?:you|we)|are you (?:still )?there|come back|(?:reply|answer|respond"
    r"|write back)(?: to)?(?: me)? (?:now|soon|asap|right away)|please (?:reply|answer|respond)|hurry|last chance"
    r"|too late|streak)",
    re.IGNORECASE,
)


def is_painful(text: str) -> bool:
    return bool(_PAINFUL.search(text))


def presses(text: str) -> bool:
    """Whether it uses guilt, neediness or urgency to get a reply."""
    return bool(_PRESSURE.search(text))
