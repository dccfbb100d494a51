"""Game state: location, inventory, stats, skills, quests and dice."""
