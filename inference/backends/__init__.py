"""One module for each kind of model. `inference.guard` adds what they all share."""
