"""`run --http`: one more source and sink of the loop. Only `server.py` imports aiohttp."""
