"""The file of earlier runs, and the comparison with them. It needs no pytest."""
