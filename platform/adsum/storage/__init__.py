"""Where logs are kept. The interface is `adsum.kernel.journal.Storage`."""
