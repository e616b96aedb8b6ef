"""The library under /api/v1. Its routes are made from the table in `wire.operations`."""
