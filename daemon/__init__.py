"""The asyncio services, and the client that talks to them."""
