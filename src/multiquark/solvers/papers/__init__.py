"""The two papers' own methods, so that their calculations can be repeated. They build on `neural`."""
