"""Memory for a model that runs elsewhere: tools that it calls, and hooks that its client runs."""
