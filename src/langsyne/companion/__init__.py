"""The companion: its own edits to what it remembers, its inner thoughts, and the messages that it sends first."""
