"""Conversations without end: a prompt of fixed size, running summaries, and histories that clients resend."""
