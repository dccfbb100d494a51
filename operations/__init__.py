"""The `hearsay` command: server, worker, backups, upgrades and health checks."""
