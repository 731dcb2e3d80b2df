"""Jobs, the scan and its cluster, and the store that keeps their results."""
