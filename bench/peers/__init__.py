"""Other keyless memories beside ours, each in an environment of its own."""
