"""The miners as the `adsum mine` command and as agents."""
