"""The kinds of remark. training/remarks/README.md defines each."""

LASTING = ("preference", "constraint", "style", "goal", "difficulty", "helped", "about")
OPENING = ("event", "commitment", "worry", "blocker")
UPDATING = ("outcome", "cancelled", "moved", "still")
KINDS = (*LASTING, *OPENING, *UPDATING, "decision", "news", "request")
LABELS = (*KINDS, "bare", "major")  # the classifier's outputs, in order
