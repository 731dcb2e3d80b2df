"""Quarks and sectors; colour, spin and isospin algebra; the labels of hadrons, and the selection rules."""
