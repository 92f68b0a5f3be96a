"""`adsum console`: an agent that a person drives."""
