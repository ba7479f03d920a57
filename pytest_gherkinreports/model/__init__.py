"""A run as plain data, and the rules that give it a verdict. Imports nothing else of the plugin."""
