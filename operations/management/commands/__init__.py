"""The subcommands of `hearsay`."""
