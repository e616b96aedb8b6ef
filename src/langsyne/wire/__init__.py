"""The library's calls as HTTP. The server and `connect` are both made from this one description."""
