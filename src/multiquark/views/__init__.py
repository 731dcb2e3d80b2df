"""Records as text and as pictures."""
