"""The FIPA interaction protocols: methods for initiators, and mixins for participants."""
