"""Reading findings as models and scanners really write them."""
