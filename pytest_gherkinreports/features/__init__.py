"""Feature files: parsing them once, collecting their scenarios, and selecting among those."""
