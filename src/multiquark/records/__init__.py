"""The JSON fields of every result, as typed data in MeV and fm."""
