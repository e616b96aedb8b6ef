"""What a model can call. MCP serves the same functions."""
