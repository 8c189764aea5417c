"""Sources and sinks that talk to the server of a labeling platform."""
