"""The records that the client and the server exchange. It imports nothing of the server."""
