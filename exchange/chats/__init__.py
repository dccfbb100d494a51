"""Store an imported chat or story as an adventure."""
