"""Evidence from the browsers that a test has open."""
