"""What an assistant is told before a conversation: pins, profile, timeline and follow-ups."""
