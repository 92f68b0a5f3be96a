"""Pattern mining and decision trees as plain functions."""
