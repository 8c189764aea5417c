"""The built-in methods, found through the same entry points as a third party's."""
