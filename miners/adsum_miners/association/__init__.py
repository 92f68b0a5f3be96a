"""Association rules, and recommendations from them."""
