"""From levels to physics: verdicts, scattering, poles and structure. It is handed a solver, and imports none."""
