"""What every reply goes through: its lease, streaming, tidying and prompt record."""
