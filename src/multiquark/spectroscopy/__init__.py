"""A model's hadrons: their solved levels, measured masses, thresholds and decays."""
