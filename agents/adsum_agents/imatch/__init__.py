"""iMatch: personal agents that find people to work with, and the algorithms behind them."""
