"""Picking out the sentences that a brief may quote, with no LLM."""
