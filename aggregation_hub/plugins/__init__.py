"""The roles that a plugin can have, their hooks, and the contracts that they are held to."""
