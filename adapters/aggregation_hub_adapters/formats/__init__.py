"""What files hold and how it becomes a dataset. Nothing here talks to a server."""
