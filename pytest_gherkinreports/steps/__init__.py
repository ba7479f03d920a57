"""Step definitions and hooks: finding them, matching them and running them."""
