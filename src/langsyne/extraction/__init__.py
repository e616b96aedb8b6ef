"""Reading each message once, into the statements that everything else is built from."""
