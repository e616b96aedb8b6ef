"""Correcting and forgetting. Forgetting makes a plan, which is shown as a preview or carried out."""
