"""The sample world: a TOML file, and a folder of portraits of the same name."""
