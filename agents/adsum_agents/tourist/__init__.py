"""Tourist City: where visitors are happy right now, learnt from their behaviour, privately."""
