"""How rumors start and spread along the links between personas."""
