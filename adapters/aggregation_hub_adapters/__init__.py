"""The built-in sources and sinks, found through the same entry points as a third party's."""
