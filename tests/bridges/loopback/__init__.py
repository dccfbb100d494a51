"""Stand-ins for the chat services, on loopback. Each refuses what its service would refuse."""
