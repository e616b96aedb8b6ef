"""Memory for agent frameworks. Each module needs its own extra, and calls only what a remote memory has too."""
