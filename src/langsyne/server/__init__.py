"""The HTTP server. It only translates, and needs the `server` extra."""
